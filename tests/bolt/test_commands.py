"""The merge-fdata link, and `show`."""

import json
from pathlib import Path

import pytest

from support.tools import BUILD, llvm, profmill, run, write

FDATA = """\
0 [unknown] 0 1 main 0 0 1
1 _Z4walki/a.cc/1 4 1 only\\ called 0 0 30
1 main 10 1 _Z4walki/a.cc/1 0 0 7
1 main 1a 1 main 8 2 6
4 main 8 4 table 10 9
"""
YAML = """\
---
header:
  profile-version: 1
  binary-name:     a.out
  profile-flags:   [ lbr ]
functions:
  - name:            main
    fid:             1
    hash:            0x1
    exec:            2
    nblocks:         2
    blocks:
      - bid:             0
        insns:           5
        calls:           [ { off: 0x7, fid: 0, cnt: 1 }, { off: 0xC, fid: 2, cnt: 9 } ]
        succ:            [ { bid: 1, cnt: 2, mis: 1 } ]
  - { name: leaf, fid: 2, hash: 0, exec: 9, nblocks: 0 }
  - { name: other, fid: 3, hash: 0, exec: 9, nblocks: 0 }
...
"""


def merge_fdata(*arguments, **options):
    return run(BUILD / "merge-fdata", *arguments, **options)


def test_directories_and_comma_lists():
    for name in ("a", "b", "with,comma", "folder/c", "folder/below/d"):
        write(name, "1 a 0 1 b 0 0 1\n")
    assert merge_fdata("a,b,folder", "with,comma").out == "1 a 0 1 b 0 0 5\n"
    assert "missing: No such file" in merge_fdata("a,missing", status=1).err
    assert "no input files" in merge_fdata(status=1).err


def test_where_the_output_goes():
    write("a", FDATA)
    assert merge_fdata("a").out == merge_fdata("a", "-o", "-").out == FDATA
    assert merge_fdata("-o", "out", "a").out == ""
    assert Path("out").read_text() == FDATA
    assert merge_fdata("-", stdin=FDATA).out == FDATA


def test_q_keeps_only_yaml_off_standard_output():
    assert merge_fdata("-q", write("a", FDATA)).out == FDATA
    assert merge_fdata("-q", write("b", YAML)).out == ""
    merge_fdata("-q", "b", "-o", "out")
    assert Path("out").read_text() == merge_fdata("b").out


@pytest.mark.parametrize("order", ["exec", "branches"])
def test_print_is_the_peers(order):
    arguments = ["-q", f"--print={order}", write("a", YAML), "a"]
    theirs = run(llvm("merge-fdata"), *arguments).err
    assert merge_fdata(*arguments).err == theirs[theirs.index("Functions sorted") :]


def test_print_of_fdata():
    assert merge_fdata("--print=exec", write("a", FDATA)).err.splitlines()[1:] == [
        "only called : 30",
        "_Z4walki/a.cc/1 : 7",
        "main : 1",
        "[unknown] : 0",
    ]


def test_help_version_and_other_kinds():
    assert "--print=none|exec|branches" in merge_fdata("--help").out
    assert "LLVM version 22" in merge_fdata("--version").out
    assert "its kind is instr" in merge_fdata(write("a", ":ir\nf\n1\n1\n1\n"), status=1).err


def test_show_fdata():
    result = profmill("show", write("a", FDATA), "--function=main", "--topn=2", "--demangle")
    assert result.out.splitlines() == [
        "Format: bolt-fdata",
        "Counts: branches",
        "Functions:",
        "  main: count = 13, entries = 1",
        "    +0x10 -> walk(int)/a.cc/1+0x0: 7",
        "    +0x1a -> +0x8: 6 (2 mispredicted)",
        "    +0x8 accesses table+0x10: 9",
        "Functions shown: 1",
        "Total functions: 4",
        "Total records: 5",
        "Total count: 44",
        "Total mispredictions: 2",
        "Total memory accesses: 9",
        "Top 2 functions with the largest counts:",
        "  walk(int)/a.cc/1: count = 30, entries = 7",
        "  main: count = 13, entries = 1",
    ]


def test_show_samples():
    write("a", "boltedcollection\nno_lbr cycles:u:\n1 f 4 90\n1 f 8 10\n")
    text = profmill("show", "a", "--all-functions", "--detailed-summary").out
    assert "Counts: samples\nEvents: cycles:u:\nCollected on a BOLTed binary\n" in text
    assert "    +0x4: 90\n" in text
    assert "1 blocks (50.00%) with count >= 90 account for 90% of" in text
    shown = json.loads(profmill("show", "a", "--all-functions", "--detailed-summary", "--json").out)
    assert shown["functions"][0]["records"][1] == {"type": "sample", "offset": 8, "count": 10}
    assert shown["bolted"] and shown["summary"]["cutoffs"][-1]["least_count"] == 10


def test_show_yaml():
    assert profmill("show", write("a", YAML), "--function=main").out.splitlines()[:8] == [
        "Format: bolt-yaml",
        "Counts: branches",
        "Binary: a.out",
        "Functions:",
        "  main: count = 12, entries = 2",
        "    block 0+0x7 calls [unknown]: 1",
        "    block 0+0xc calls leaf: 9",
        "    block 0 -> block 1: 2 (1 mispredicted)",
    ]


def test_show_json():
    shown = json.loads(profmill("show", write("a", FDATA), "--function=walk", "--json").out)
    branch = {"offset": 4, "target": "only called", "target_offset": 0, "mispredictions": 0}
    assert shown["functions"][0]["records"] == [{"type": "branch", "count": 30, **branch}]
    assert shown["summary"]["total_count"] == 44
    shown = json.loads(
        profmill("show", write("b", YAML), "--all-functions", "--topn=1", "--json").out
    )
    assert [function["name"] for function in shown["functions"]] == ["leaf", "main", "other"]
    assert shown["functions"][1]["records"][1]["target"] == "leaf"
    assert shown["hottest"] == [{"name": "main", "count": 12, "entries": 2}]


def test_show_refuses():
    assert "a: Malformed" in profmill("show", write("a", FDATA + "1 main\n"), status=1).err
    assert "text or JSON" in profmill("show", write("b", YAML), "--show-format=yaml", status=1).err
