"""Each allocation may fail, in the commands and options that tests/release does not starve."""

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
