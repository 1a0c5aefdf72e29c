"""Each allocation may fail, and callees may be nested as deep as the readers allow."""

import pytest
from support.instr_model import CALLS, Record, text_of
from support.sample_model import Program
from support.tools import profmill, starve, write


@pytest.mark.parametrize(
    "line",
    [
        "overlap --value-cutoff=0 counts counts",
        "overlap --value-cutoff=0 samples hashed",
        "order --num-test-traces=1 counts",
        "show --hot-func-list counts",
        "merge -r rules counts",
        "merge -r rules hashed",
        "merge --supplement-instr-with-sample=samples counts",
    ],
)
def test_any_allocation_may_fail(line):
    program = Program(1, "lines", 20)
    names = program.names[:20]
    records = [Record(name, 1, [1] * 10, sites={CALLS: [[(names[0], 1)]]}) for name in names]
    records += [records[0], Record(names[0], 2, [10**9]), Record("a.c;main", 1, [0] * 10)]
    traces = "".join(f"1\n{','.join(names[first::3])}\n" for first in (0, 1, 2, 4, 1))
    write("counts", f":ir\n:temporal_prof_traces\n5\n5\n{traces}{text_of(records)}")
    write("rules", f"{names[0]} {names[1]}\n{names[2]} new\n")
    profmill("merge", "--use-md5", write("samples", program.profile()), "-o", "hashed")
    starve(*line.split())


def test_the_deepest_callees():
    callees = "".join(f"{' ' * depth}1: f:5\n" for depth in range(1, 2000))
    write("deep", f"main:5:1\n{callees}{' ' * 2000}1: 5\n")
    assert "similarity: 100.000%" in profmill("overlap", "deep", "deep").out
    assert profmill("merge", "--text", "-r", write("rules", "f g"), "deep").out.count("g:5") == 1999
    write("counts", text_of([Record("main", 1, [0] * 10), Record("busy", 1, [99])], "ir"))
    done = profmill("merge", "--text", "--supplement-instr-with-sample=deep", "counts")
    assert str(2**64 - 1) in done.out
