from pathlib import Path

import pytest
from support.tools import llvm, run, write


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """writer.c with its instrumented library, built for writing at exit and for continuous mode."""
    folder = tmp_path_factory.mktemp("programs")
    library = write(folder / "library.c", "int in_library(void) { return 1; }\n")
    source = Path(__file__).parent / "programs" / "writer.c"
    for name, flags in (("writer", []), ("continuous", ["-fprofile-continuous"])):
        clang = [llvm("clang"), "-fprofile-instr-generate", *flags]
        run(*clang, "-shared", "-fPIC", library, "-o", folder / f"{name}.so")
        run(*clang, source, folder / f"{name}.so", "-o", folder / name)
    return folder
