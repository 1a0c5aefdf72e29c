"""`show --hot-func-list` of instrumentation profiles."""

import random

import pytest
from support.instr_model import HOT, Record, random_program, random_run, text_of
from support.tools import profdata, profmill, write


@pytest.mark.threads
@pytest.mark.parametrize(
    "options",
    [
        "",
        "--topn=3",
        "--topn=2900 --detailed-summary --function=main1 --ic-targets",
        "--value-cutoff=4000000000",
        "--profile-summary-cutoff-hot=450000",
        "--profile-summary-hot-count=5",
    ],
)
def test_text_is_llvms(options):
    rng = random.Random(1)
    records = random_run(rng, random_program(rng, 3000)) + [Record("marked", 1, [HOT, 0])]
    profmill("merge", write("in", text_of(records, "ir")), "-o", "indexed")
    arguments = ["show", "--hot-func-list", *options.split(), "indexed"]
    done = profmill(*arguments)
    assert (done.out, done.err) == (profdata(*arguments).out, "")
    assert done.out.partition("# Hot count threshold: ")[2].count("\n") > 100


def test_what_never_ran_is_not_hot():
    path = write("in", text_of([Record("f", 1, [0])]))
    assert profmill("show", "--hot-func-list", path).out.endswith("# Hot count threshold: 0\n")
