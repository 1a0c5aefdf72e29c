"""`diff` and `report` add up a folder in memory, where nothing may be lost."""

from support.tools import profmill, write


def test_callees_within_contexts_lose_nothing():
    text = "[main:1 @ f]:9:1\n 1: g:5\n  1: 5\n  !CFGChecksum: 3\n !CFGChecksum: 4\n"
    write("in/a", text), write("in/b", text)
    profmill("merge", "--text", "in", "-o", "sum")
    result = profmill("diff", "in", "sum")
    assert result.err == "" and "Overlap: 100.00% by probe in context" in result.out
