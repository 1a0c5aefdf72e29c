"""`order`, from temporal traces."""

import random

import pytest
from support.instr_files import raw_of
from support.instr_model import IR, TEMPORAL, Record, text_of
from support.tools import profdata, profmill, write


def traced(traces):
    names = sorted({name for trace in traces for name in trace})
    head = f":ir\n:temporal_prof_traces\n{len(traces)}\n{len(traces)}\n"
    head += "".join(f"1\n{','.join(trace)}\n" for trace in traces)
    return write("in", head + text_of([Record(name, 1, [1]) for name in names]))


def random_traces(seed, count, functions):
    """Each run starts some of the program's parts, in an order of its own."""
    rng = random.Random(seed)
    names = [f"{rng.choice(['f', 'f', 'dir/a.c;g'])}{number}" for number in range(functions)]
    parts = [names[first::12] for first in range(12)]
    return [
        [
            name
            for part in rng.sample(parts, rng.randint(1, 7))
            for name in part
            if rng.random() < 0.9
        ]
        or names[:1]
        for _ in range(count)
    ]


def same_as_llvm(*arguments):
    ours = profmill("order", *arguments)
    assert (ours.out, ours.err) == (profdata("order", *arguments).out, "")
    return ours.out


@pytest.mark.parametrize("count, functions", [(1, 1), (1, 50), (2, 13), (5, 40), (30, 700)])
@pytest.mark.parametrize("seed", range(3))
def test_order_is_llvms(seed, count, functions):
    path = traced(random_traces(seed, count, functions))
    from_text = same_as_llvm(path)
    profmill("merge", path, "-o", "indexed")
    assert same_as_llvm("indexed") == from_text


@pytest.mark.threads
def test_many_functions():
    profmill("merge", traced(random_traces(1, 40, 12000)), "-o", "indexed")
    assert same_as_llvm("indexed").startswith("# Ordered 12000 functions\n")


@pytest.mark.parametrize("kept", [1, 9])
def test_traces_kept_aside_rate_the_order(kept):
    path = traced(random_traces(2, 10, 500))
    assert "# Total area under" in same_as_llvm(f"--num-test-traces={kept}", path)


def test_a_function_twice_in_a_trace():
    traces = random_traces(4, 6, 90)
    assert "# Ordered" in same_as_llvm(traced([trace[:9] + trace for trace in traces]))


def test_a_raw_profile_is_one_trace():
    records = [Record(name, 1, [1]) for name in "abcd"]
    path = write("raw", raw_of(records, flags=IR | TEMPORAL, stamps={"c": 1, "a": 2, "d": 3}))
    assert same_as_llvm(path).splitlines()[2:] == ["c", "a", "d"]


def test_all_traces_kept_aside():
    done = profmill("order", "--num-test-traces=2", traced([["a"], ["b"]]), status=1)
    assert "expected: < 2, actual: 2" in done.err


def test_a_profile_without_traces_is_told_of():
    path = write("in", text_of([Record("f", 1, [1])]))
    done = profmill("order", path)
    assert done.out == profdata("order", path).out
    assert "it has no temporal traces" in done.err


def test_a_function_without_a_record_gives_no_blank_line():
    profmill("merge", traced([["a", "b", "c"]]), "--no-function=b", "-o", "indexed")
    done = profmill("order", "indexed", "-o", "out")
    assert open("out").read().splitlines()[2:] == ["a", "c"]
    assert "left out 1 function of the traces" in done.err


def test_a_sample_profile_is_refused():
    assert "its kind is sample" in profmill("order", write("in", "f:1:1\n 1: 1\n"), status=1).err
