"""What the real compiler and linker write."""

import json
from pathlib import Path

from support.stats_model import count, metrics_by_test, stats
from support.tools import llvm, profmill, run

PROGRAMS = Path(__file__).parent / "programs"
CLANG = llvm("clang")


def test_a_cmake_project_in_both_layouts():
    run("cmake", "-S", PROGRAMS, "-B", "b", "-G", "Ninja", f"-DCMAKE_C_COMPILER={CLANG}")
    run("cmake", "--build", "b")
    single, multi = "SingleSource/Benchmarks", "MultiSource/Benchmarks"
    owned = {
        f"{single}/sum.test": [f"b/{single}/CMakeFiles/sum.dir/sum.stats"],
        f"{single}/sum_squares.test": [f"b/{single}/CMakeFiles/sum_squares.dir/sum_squares.stats"],
        f"{multi}/app.test": [f"b/{multi}/CMakeFiles/app.dir/{n}.stats" for n in ("sum", "part")],
    }
    files = [path for paths in owned.values() for path in paths]
    keys = [key for key, _ in json.loads(Path(files[0]).read_text(), object_pairs_hook=list)]
    assert len(keys) > len(set(keys)) > 100, "clang repeats the keys of some timers"

    assert stats("b") == count(files)
    done = profmill("stats", "--per-test", "b")
    assert metrics_by_test(done.out) == {name: count(paths) for name, paths in owned.items()}
    assert done.err == ""


def test_the_stats_file_of_a_link():
    options = ["-flto", "-fuse-ld=lld", "-Wl,-plugin-opt=stats-file=link.json"]
    run(CLANG, "-O2", PROGRAMS / "sum.c", *options, "-Wl,-mllvm,-time-passes")
    assert stats("link.json") == count(["link.json"]) != {}


def test_the_file_that_clang_appends_to():
    names = {"CC_PRINT_INTERNAL_STAT": "1", "CC_PRINT_INTERNAL_STAT_FILE": "all.json"}
    run(CLANG, "-c", PROGRAMS / "sum.c", env=names)
    once = count(["all.json"])
    run(CLANG, "-c", PROGRAMS / "sum.c", env=names)
    assert stats("all.json") == {key: 2 * value for key, value in once.items()} != {}
