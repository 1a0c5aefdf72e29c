"""clang and GCC use what profmill writes."""

import re
from pathlib import Path

import pytest
from support.sample_model import Program, ours, theirs
from support.tools import llvm, profdata, profmill, run, write

SOURCE = Path(__file__).parent / "programs" / "branches.c"
LINES = """\
work:41120:10
 1: 10
 2: 10
 3: 1
 3.2: 10010
 5: 10000 common:9000 rare:1000
 7: 10
 4: choose:21079
  2: 10000
  3: 79
  4: 11000
"""
CONTEXTS = """\
[work]:20040:10
 2: 10
 3: 10010
 4: 10000 choose:10000
 5: 10000 common:9000 rare:1000
[work:4 @ choose]:21079:10000
 2: 10000
 3: 79
 4: 11000
 !Attributes: 2
"""


def clang_ir(profile, *flags):
    command = ["-O2", "-g", "-S", "-emit-llvm", "-o", "-", f"-fprofile-sample-use={profile}"]
    return run(llvm("clang"), *command, *flags, SOURCE).out


@pytest.mark.parametrize(
    "text, options",
    [
        (LINES, "--text"),
        (LINES, "--binary"),
        (LINES, "--extbinary"),
        (LINES, "--use-md5 --compress-all-sections --split-layout --gen-partial-profile"),
        (LINES, "--profile-isfs --convert-sample-profile-layout=flat"),
        (CONTEXTS, "--extbinary"),
        (CONTEXTS, "--use-md5"),
        (CONTEXTS, "--convert-sample-profile-layout=nest"),
    ],
    ids=lambda value: value.split()[0],
)
def test_clang_makes_the_same_code(text, options):
    arguments = ["merge", "--sample", write("in", text), "--weighted-input=2,in", *options.split()]
    profmill(*arguments, "-o", "ours")
    profdata(*arguments, "-o", "theirs")
    ir = clang_ir("ours")
    assert '"VP", i32 0, i64 30000,' in ir and ir == clang_ir("theirs")


def test_clang_finds_unique_names_by_their_md5():
    flags = ["-funique-internal-linkage-names", "-fno-inline"]
    name = re.search(r"@(\S*choose\S*__uniq\.\d+)", clang_ir(write("none", LINES), *flags))[1]
    profmill("merge", write("in", f"{name}:900:77\n 2: 77\n"), "--use-md5", "-o", "out")
    assert re.search(r'"function_entry_count", i64 7[78]\b', clang_ir("out", *flags))


def test_gcc_uses_the_counts():
    profmill("merge", write("in", LINES), "--weighted-input=2,in", "--gcc", "-o", "out.afdo")
    flags = ["-O2", "-g", "-c", "-fauto-profile=out.afdo", "-fdump-tree-optimized=dump"]
    assert run("gcc", *flags, SOURCE).err == ""
    counts = {int(count) for count in re.findall(r"count: (\d+)", Path("dump").read_text())}
    assert {30, 237, 33000} <= counts  # the entry, and the branches of the inlined callee


@pytest.mark.parametrize("version", ["1", "2", "0x3430372a"])
def test_gcc_files_read_back(version):
    profmill("merge", write("in", LINES), "--gcc", f"--gcov-version={version}", "-o", "out")
    assert ours("out") == LINES


def test_llvm_reads_the_gcc_version_that_it_knows():
    (text,) = Program(0, "lines").files(1)
    profmill("merge", text, "--gcc", "--gcov-version=0x3430372a", "-o", "out")
    assert theirs("out") == ours("out") != ""


def test_an_alias_adds_only_its_calls():
    data = profmill("merge", write("in", "f:5:2\n 1: 5\ng:5:3\n 1: 5\n"), "--gcc").bytes
    write("aliased", data.replace(b"\2\0\0\0g\0", b"\2\0\0\0f\0"))
    assert ours("aliased") == "f:5:5\n 1: 5\n"
