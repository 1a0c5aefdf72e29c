"""From real runs, through a merge, into llvm-bolt."""

import platform
import re
import shutil
from pathlib import Path

import pytest

from support.bolt_yaml import facts, load
from support.tools import BUILD, llvm, run, write

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="BOLT is tested on x86-64")

RUNS = [("100", "1"), ("2000", "2"), ("30", "0")]


@pytest.fixture(autouse=True)
def program(own_folder):
    source = Path(__file__).parent / "programs" / "walk.c"
    flags = ["-O2", "-g", "-fpseudo-probe-for-profiling", "-no-pie", "-Wl,--emit-relocs"]
    run(llvm("clang"), *flags, source, "-o", "walk")


def instrumented_runs():
    run(llvm("llvm-bolt"), "walk", "-instrument", "-instrumentation-file=run", "-o", "instrumented")
    for number, arguments in enumerate(RUNS):
        run("./instrumented", *arguments)
        yield Path("run").rename(f"{number}.fdata")


def merge_like_the_peer(paths):
    run(BUILD / "merge-fdata", *paths, "-o", "ours")
    run(llvm("merge-fdata"), *paths, "-o", "theirs")
    ours, theirs = (Path(name).read_text().splitlines() for name in ("ours", "theirs"))
    no_lbr = ours[0].startswith("no_lbr")
    assert sorted(ours[no_lbr:]) == sorted(theirs[no_lbr:])


def optimize(profile):
    """What llvm-bolt makes of the profile: how many functions have one, and the program."""
    options = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions"]
    result = run(llvm("llvm-bolt"), "walk", "-data", profile, *options, "-o", "optimized")
    assert "stale" not in result.out + result.err
    assert run("./optimized", *RUNS[0]).out == run("./walk", *RUNS[0]).out
    run(llvm("llvm-objcopy"), "-O", "binary", "-j", ".text", "optimized", "text")
    return int(re.search(r"(\d+) out of \d+ functions", result.out)[1]), Path("text").read_bytes()


def test_instrumented_runs():
    paths = list(instrumented_runs())
    merge_like_the_peer(paths)
    functions, text = optimize("ours")
    assert functions > optimize(paths[0])[0]
    assert (functions, text) == optimize("theirs")


def test_samples_from_perf2bolt():
    record = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", "perf.data"]
    if not shutil.which("perf") or run(*record, "true", status=None).status:
        pytest.skip("perf cannot record here")
    for number in ("1", "2"):
        run(*record, "./walk", "1000000" if number == "1" else "10000000", number)
        run(llvm("perf2bolt"), "--ba", "-p", "perf.data", "-o", f"{number}.fdata", "walk")
    merge_like_the_peer(["1.fdata", "2.fdata"])
    assert Path("ours").read_text().startswith("no_lbr cpu-clock:u")
    assert optimize("ours")[0] == optimize("theirs")[0] >= 3


def test_samples_of_a_bolted_program():
    write("a", "no_lbr cycles:u:\nboltedcollection\n1 main 0 10\n")
    run(BUILD / "merge-fdata", "a", "a", "-o", "ours")
    assert optimize("ours")[0] == 1


def test_yaml_with_pseudo_probes():
    paths = [fdata.with_suffix(".yaml") for fdata in instrumented_runs()]
    for path in paths:
        # With probes, llvm-bolt 22 can crash or hang on its way out, when the file is complete.
        bolt = ["timeout", "--signal=KILL", "15", llvm("llvm-bolt")]
        options = ["-w", path, "-profile-write-pseudo-probes", "-o", "/dev/null"]
        run(*bolt, "walk", "-data", path.with_suffix(".fdata"), *options, status=None)
    assert run(BUILD / "merge-fdata", paths[0]).out == paths[0].read_text()
    run(BUILD / "merge-fdata", *paths, "-o", "ours.yaml")
    merged = Path("ours.yaml").read_text()
    assert "pseudo_probe_desc" in merged and "ind: true" in merged
    assert facts(load(merged)) == facts(*(load(path.read_text()) for path in paths))
    assert optimize("ours.yaml")[0] > optimize(paths[0])[0]
