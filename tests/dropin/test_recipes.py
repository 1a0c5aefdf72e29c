"""The commands of docs/recipes.md, as they stand there, through the link."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.instr_files import Indexed
from support.instr_model import CONTEXT_SENSITIVE
from support.tools import BUILD, ROOT, entry_counts, llvm, profdata, run, write

STRICT = ["-Werror=backend-plugin", "-mllvm", "-pgo-warn-missing-function"]


def follow(heading, block=0):
    """Returns what the recipe printed. Nothing in it may warn."""
    section = (ROOT / "docs" / "recipes.md").read_text().split(f"## {heading}\n")[1]
    script = re.findall(r"```sh\n(.*?)```", section, re.S)[block]
    shutil.copytree(Path(__file__).parent / "programs", ".", dirs_exist_ok=True)
    path = os.pathsep.join([str(BUILD), str(llvm("clang").parent), os.environ["PATH"]])
    done = run("bash", "-ec", script, env={"PATH": path, "CARGO_NET_OFFLINE": "true"})
    assert "warning" not in done.err.lower()
    return done.out


def same_as_llvm(ours, *inputs):
    profdata("merge", *inputs, "-o", "theirs")
    mine, theirs = Indexed(ours), Indexed("theirs")
    assert (mine.records, mine.summaries) == (theirs.records, theirs.summaries)
    return mine


def optimised(profile):
    command = [llvm("clang"), "-O2", f"-fprofile-use={profile}", *STRICT, "-S", "-emit-llvm"]
    return run(*command, "app.c", "-o", "-").out


def missed_functions(report):
    """Of how many."""
    totals = re.search(r"(?m)^TOTAL .*", report)[0].split()
    return int(totals[5]), int(totals[4])


def test_coverage_with_cmake():
    assert missed_functions(follow("Coverage with CMake")) == (1, 5)
    assert same_as_llvm("tests.profdata", "--sparse", "raw").counts()["first"] == [2000]


def test_two_stage_pgo():
    follow("Two-stage PGO with clang")
    same_as_llvm("app.profdata", "raw")
    assert set(entry_counts(optimised("app.profdata"))) >= {0, 1, 250, 1000}


def test_context_sensitive_pgo():
    follow("Context-sensitive PGO with clang")
    assert same_as_llvm("app.profdata", "raw-cs", "first.profdata").flags & CONTEXT_SENSITIVE
    ir = optimised("app.profdata")
    assert '!"CSProfileSummary"' in ir and ir == optimised("theirs")


def test_ordering_functions():
    follow("Ordering functions for start-up")
    assert Path("app.order").read_text() == profdata("order", "app.profdata").out
    by_address = run(llvm("llvm-nm"), "--numeric-sort", "app").out
    names = re.findall(r" T (main|first|second|never_called)\n", by_address)
    assert names == ["main", "first", "second", "never_called"]


@pytest.fixture
def rust():
    if not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    empty = write("empty.rs", "fn main() {}")
    if run("rustc", "-Cinstrument-coverage", empty, status=None).status:
        pytest.skip("this rustc has no profiling runtime")
    if int(re.search(r"LLVM version: (\d+)", run("rustc", "-vV").out)[1]) not in range(19, 23):
        pytest.skip("LLVM 22's tools do not read this rustc's raw files")


def test_rust_coverage(rust):
    assert missed_functions(follow("Rust coverage")) == (1, 3)
    same_as_llvm("tests.profdata", "--sparse", "raw")


def test_cargo_llvm_cov(rust):
    if not shutil.which("cargo-llvm-cov"):
        pytest.skip("cargo-llvm-cov is not installed")
    assert missed_functions(follow("Rust coverage", 1)) == (1, 3)


def test_rust_pgo(rust):
    follow("Rust PGO")
    same_as_llvm("app.profdata", "raw")
    flags = f"-Cprofile-use={Path.cwd()}/app.profdata --emit=llvm-ir"
    run("cargo", "build", "--release", "--offline", env={"RUSTFLAGS": flags})
    ir = "".join(path.read_text() for path in Path("target/release/deps").glob("*.ll"))
    assert 777 in entry_counts(ir)
