"""Text profiles that are large enough to be read in parts."""

import random

import pytest
from support.instr_files import merge
from support.instr_model import CALLS, MEMOPS, VTABLES, Record
from support.instr_model import random_program, random_run, sum_of, text_of
from support.tools import profdata, profmill, saved_forms, write

PART = 256 << 10

pytestmark = pytest.mark.threads


def large_run(seed, functions=6000):
    """Some names look like values, and some start with a digit."""
    rng = random.Random(seed)
    program = random_program(rng, functions, (CALLS, MEMOPS, VTABLES), bitmaps=True)
    for record in program:
        record.name = rng.choice(["{}", "{}", "{}:7", "3{}"]).format(record.name)
    return random_run(rng, program)


@pytest.mark.parametrize("form", ["plain", *saved_forms("")])
@pytest.mark.parametrize("mode", ["any", "all"])
def test_every_record_counts_once(form, mode):
    run = large_run(1)
    text = text_of(run, "ir")
    assert len(text) > 3 * PART
    path = write("in", saved_forms(text).get(form, text))
    assert merge(path, f"--failure-mode={mode}").records == sum_of([run])


@pytest.mark.parametrize("slack", range(-12, 13, 3))
def test_a_record_that_is_short_blames_the_next_name_wherever_the_cut_falls(slack):
    start, short = ":ir\n# ", "\nshort\n1\n3\n10\n20\n"
    text = start + "x" * (PART + slack - len(start + short)) + short + "next\n1\n1\n5\n" * 500
    result = profmill("merge", "--instr", write("in", text), "-o", "out", status=1)
    assert "count is not a valid integer (line 8: 'next')" in result.err


def test_an_error_in_a_late_part_has_its_line_and_costs_the_whole_input():
    text = text_of(large_run(2), "ir")
    good = [Record("good", 1, [5])]
    inputs = write("bad", text + "last\n1\n2\n3\n"), write("good", text_of(good, "ir"))
    result = merge("--failure-mode=all", *inputs)
    assert f"cut short after line {text.count(chr(10)) + 4}: a count is missing" in result.err
    assert result.records == sum_of([good])


def test_the_first_of_two_conflicting_records_wins_across_parts():
    records = [Record("twice", 1, [1, 2]), *large_run(3), Record("twice", 1, [3])]
    assert merge(write("in", text_of(records, "ir"))).records["twice", 1].counts == [1, 2]


def test_traces_may_fill_several_parts():
    records = [Record(f"{'long_' * 20}{number}", 1, [number]) for number in range(3000)]
    rng = random.Random(4)
    traces = [",".join(one.name for one in rng.sample(records, 2000)) for _ in range(5)]
    head = ":ir\n:temporal_prof_traces\n5\n5\n" + "".join(f"1\n{trace}\n" for trace in traces)
    path = write("in", head + text_of([Record("1st", 1, [9]), *records]))
    assert profmill("merge", "--text", path).out == profdata("merge", "--text", path).out
