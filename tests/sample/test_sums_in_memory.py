"""`diff` and `report` add up a folder in memory, where nothing may be lost."""

from support.instr_model import md5
from support.tools import profmill, write


def test_callees_within_contexts_lose_nothing():
    text = "[main:1 @ f]:9:1\n 1: g:5\n  1: 5\n  !CFGChecksum: 3\n !CFGChecksum: 4\n"
    write("in/a", text), write("in/b", text)
    profmill("merge", "--text", "in", "-o", "sum")
    result = profmill("diff", "in", "sum")
    assert result.err == "" and "Overlap: 100.00% by probe in context" in result.out


def test_one_md5_leaves_the_symbols_alone():
    write("in/a", "main:9:1\n 1: 9\n"), write("in/b", "12345:5:1\n 1: 5\n")
    profmill("merge", "--text", "in", "-o", "sum")
    result = profmill("diff", "in", "sum")
    assert result.err == "" and "Overlap: 100.00% by line" in result.out
    assert " main\n" in profmill("diff", "in", "in/b").out


def test_a_sum_with_some_md5s_matches_one_with_only_md5s():
    write("in/a", "main:9:1\n 1: 4\n 2: f:5\n  1: 5\n"), write("in/b", "12345:5:1\n 1: 5\n")
    profmill("merge", "in", "-o", "hashed")
    assert "Overlap: 100.00%" in profmill("diff", "in", "hashed").out


def test_two_sums_may_know_different_symbols():
    for folder, hashed, plain in ("old", "f", "g"), ("new", "g", "f"):
        write(f"{folder}/a", f"{md5(hashed)}:5:1\n 1: 5\n")
        write(f"{folder}/b", f"{plain}:5:1\n 1: 5\n")
    assert "Overlap: 100.00% by line" in profmill("diff", "old", "new").out
