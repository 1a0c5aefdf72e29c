"""Real programs: compile, run, merge, and hand the result to the compiler and to llvm-cov."""

import json
import shutil
from pathlib import Path

import pytest
from support.instr_files import Indexed, merge, refusal
from support.instr_model import CALLS, VTABLES, md5
from support.tools import entry_counts, llvm, profdata, profmill, run, write

PROGRAMS = Path(__file__).parent / "programs"
CLANGS = pytest.mark.parametrize("clang", [14, 19, 22])
FRONT_END = ["-fprofile-instr-generate", "-fcoverage-mapping"]
STRICT = ["-Werror=profile-instr-out-of-date", "-Werror=profile-instr-unprofiled"]
STRICT += ["-Werror=profile-instr-missing", "-Werror=backend-plugin"]
STRICT += ["-mllvm", "-pgo-warn-missing-function"]


def profile(clang, *flags, source="branches.c", pattern="%p", folder=None):
    """Build the program as ./program-N, and run it three times. Returns the folder of raw files."""
    folder = folder or f"raw-{clang}"
    shutil.copy(PROGRAMS / source, source)
    compiler = llvm("clang++" if source.endswith(".cc") else "clang", clang)
    run(compiler, *flags, source, "-o", f"program-{clang}")
    for rounds in (100, 20, 3):
        run(f"./program-{clang}", rounds, env={"LLVM_PROFILE_FILE": f"{folder}/{pattern}.profraw"})
    return folder


def optimise(clang, option, *flags):
    """The IR, made with warnings about an ignored function as errors."""
    command = [
        llvm("clang", clang),
        option,
        *flags,
        *STRICT,
        "-S",
        "-emit-llvm",
        "branches.c",
        "-o-",
    ]
    return run(*command).out


def coverage(clang, indexed):
    done = run(llvm("llvm-cov", clang), "export", f"program-{clang}", f"-instr-profile={indexed}")
    assert done.err == ""
    return json.loads(done.out)["data"][0]


def merge_both_ways(clang, *arguments):
    ours = merge(*arguments)
    profdata("merge", *arguments, "-o", "theirs.profdata", version=clang)
    theirs = Indexed("theirs.profdata")
    assert (ours.records, ours.flags) == (theirs.records, theirs.flags)
    assert ours.err == ""
    return ours


@CLANGS
def test_front_end_profile_and_coverage(clang):
    merged = merge_both_ways(clang, profile(clang, *FRONT_END))
    assert merged.version == {14: 7, 19: 12, 22: 13}[clang]
    assert merged.counts()["decide"][0] == 123
    ir = optimise(clang, "-fprofile-instr-use=out.profdata")
    assert ir == optimise(clang, "-fprofile-instr-use=theirs.profdata")
    assert entry_counts(ir) == [3, 13, 110, 123]
    assert coverage(clang, "out.profdata") == coverage(clang, "theirs.profdata")
    merge(f"raw-{clang}", "--sparse")
    assert coverage(clang, "out.profdata") == coverage(clang, "theirs.profdata")


@CLANGS
def test_ir_profile_with_values(clang):
    merged = merge_both_ways(clang, profile(clang, "-fprofile-generate"))
    (main,) = (content for (name, _), content in merged.records.items() if name == "main")
    twice = md5("branches.c:twice" if clang == 14 else "branches.c;twice")
    assert main.sites[CALLS] == [sorted([(twice, 110), (md5("negate"), 13)])]
    ir = optimise(clang, "-fprofile-use=out.profdata")
    assert entry_counts(ir) == [3, 13, 110, 123] and '"VP"' in ir


@CLANGS
def test_context_sensitive_second_stage(clang):
    profmill("merge", profile(clang, "-O2", "-fprofile-generate"), "-o", "first.profdata")
    flags = ["-O2", "-fprofile-use=first.profdata", "-fcs-profile-generate"]
    merge_both_ways(clang, "first.profdata", profile(clang, *flags, folder="second"))
    assert '"CSInstrProf"' in optimise(clang, "-fprofile-use=out.profdata", "-O2")


@pytest.mark.parametrize("clang", [19, 22])
def test_mcdc(clang):
    merge_both_ways(clang, profile(clang, *FRONT_END, "-fcoverage-mcdc"))
    ours = coverage(clang, "out.profdata")
    assert ours == coverage(clang, "theirs.profdata")
    assert ours["totals"]["mcdc"]["covered"] >= 3
    assert "MC/DC" in refusal(f"raw-{clang}", "--indexed-version=11")


@pytest.mark.parametrize(
    "flags",
    [
        "-fprofile-instr-generate -fcoverage-mapping -mllvm -enable-single-byte-coverage",
        "-fprofile-generate -mllvm -pgo-block-coverage",
        "-fprofile-generate -mllvm -pgo-function-entry-coverage",
        "-fprofile-generate -mllvm -pgo-instrument-entry -mllvm -pgo-instrument-loop-entries",
        "-fprofile-generate -ftemporal-profile",
        "-fprofile-generate -ftemporal-profile -mllvm -pgo-block-coverage",
        "-fprofile-generate -mllvm -enable-name-compression=false",
    ],
)
def test_other_modes(flags):
    ours = merge_both_ways(22, profile(22, *flags.split()))
    theirs = Indexed("theirs.profdata")
    assert (sorted(ours.traces), ours.seen) == (sorted(theirs.traces), theirs.seen)
    assert (ours.summaries, ours.ids) == (theirs.summaries, theirs.ids)
    assert len(ours.traces) == (3 if "temporal" in flags else 0)


def test_vtables():
    flags = ["-fprofile-generate", "-mllvm", "-enable-vtable-value-profiling"]
    merged = merge_both_ways(22, profile(22, *flags, source="shapes.cc"))
    (main,) = (content for (name, _), content in merged.records.items() if name == "main")
    assert main.sites[VTABLES] == [sorted([(md5("_ZTV8Triangle"), 225), (md5("_ZTV6Square"), 75)])]


def test_continuous_mode_with_an_indirect_call():
    folder = profile(22, "-fprofile-generate", "-fprofile-continuous", pattern="%c%p")
    assert merge(folder).err == ""
    assert entry_counts(optimise(22, "-fprofile-use=out.profdata")) == [3, 13, 110, 123]


def test_a_shared_library_writes_into_the_same_file():
    write("library.c", "int shared(int x) { return x + 1; }\n")
    write("main.c", "int shared(int); int main(void) { return shared(shared(-2)); }\n")
    clang = [llvm("clang"), "-fprofile-instr-generate"]
    run(*clang, "-shared", "-fPIC", "library.c", "-o", "library.so")
    run(*clang, "main.c", "./library.so", "-o", "program")
    run("./program", env={"LLVM_PROFILE_FILE": "both.profraw"})
    assert merge_both_ways(22, "both.profraw").counts() == {"main": [1], "shared": [2]}


def test_runs_of_three_compilers_merge():
    folders = [profile(clang, *FRONT_END) for clang in (14, 19, 22)]
    merged = merge(*folders)
    assert merged.counts()["decide"][0] == 3 * 123
    assert "clang 22" in merged.err
    for clang in (19, 22):
        assert 369 in entry_counts(optimise(clang, "-fprofile-instr-use=out.profdata"))
        assert coverage(clang, "out.profdata")["totals"]["functions"]["percent"] == 100


def test_a_packager_downgrades_a_front_end_profile():
    # LLVM 22 stamps version 13 on clang 19's hashes, which suits neither compiler.
    profdata("merge", profile(19, *FRONT_END), "-o", "stamped.profdata")
    for clang in (14, 19, 22):
        merge("stamped.profdata", f"--for=clang-{clang}")
        assert entry_counts(optimise(clang, "-fprofile-instr-use=out.profdata")) == [
            3,
            13,
            110,
            123,
        ]
    assert "clang 22" in refusal(profile(22, *FRONT_END), "--for=clang-19")


def test_a_packager_downgrades_an_ir_profile():
    profdata("merge", profile(22, "-fprofile-generate"), "-o", "new.profdata")
    for clang in (14, 19):
        merge("new.profdata", f"--for=clang-{clang}")
        ir = optimise(clang, "-fprofile-use=out.profdata")
        assert entry_counts(ir) == [3, 13, 110, 123]
        twice = md5("branches.c:twice" if clang == 14 else "branches.c;twice")
        assert f"i64 {twice - (twice >> 63 << 64)}, i64 110" in ir


def build_with_rust_coverage():
    if not shutil.which("rustc"):
        pytest.skip("rustc is not installed")
    write("main.rs", "fn odd(n: u32) -> bool { n % 2 == 1 }\nfn main() { (0..5).any(odd); }\n")
    if run("rustc", "-Cinstrument-coverage", "main.rs", "-o", "program-22", status=None).status:
        pytest.skip("this rustc has no profiling runtime")


def test_rust_coverage_and_pgo():
    build_with_rust_coverage()
    for _ in range(2):
        run("./program-22", env={"LLVM_PROFILE_FILE": "coverage/%p.profraw"})
    assert merge("-sparse", "coverage").err == ""
    counts = {one["name"]: one["count"] for one in coverage(22, "out.profdata")["functions"]}
    assert [count for name, count in counts.items() if name.endswith("3odd")] == [4]

    run("rustc", "-Cprofile-generate=pgo", "main.rs", "-o", "program")
    run("./program")
    merge("pgo")
    use = ["-Cprofile-use=out.profdata", "-Cllvm-args=-pgo-warn-missing-function"]
    done = run("rustc", *use, "--emit=llvm-ir", "main.rs", "-o", "-")
    assert 2 in entry_counts(done.out) and "no profile data" not in done.err
