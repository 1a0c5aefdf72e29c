"""Callees may be nested as deep as the readers allow."""

from support.instr_model import Record, text_of
from support.tools import profmill, write


def test_the_deepest_callees():
    callees = "".join(f"{' ' * depth}1: f:5\n" for depth in range(1, 2001))
    write("deep", f"main:5:1\n{callees}{' ' * 2001}1: 5\n")
    assert "similarity: 100.000%" in profmill("overlap", "deep", "deep").out
    assert profmill("merge", "--text", "-r", write("rules", "f g"), "deep").out.count("g:5") == 2000
    write("counts", text_of([Record("main", 1, [0] * 10), Record("busy", 1, [99])], "ir"))
    done = profmill("merge", "--text", "--supplement-instr-with-sample=deep", "counts")
    assert str(2**64 - 1) in done.out
