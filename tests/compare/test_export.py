"""merge --to pprof and --to folded, read back with Go's pprof."""

import re
from collections import Counter

import pytest
from support.releases import LOOKUP, SORTS, diff
from support.sample_model import Program
from support.stats_model import write_stats
from support.tools import profmill, run, write

INLINED = """\
_Z4workv:100:1
 1: 10
 2: _Z5innerIiEvv:90
  1: 50
  3: a;b:40
   1: 40
"""
CONTEXTS = """\
[main]:5:1
 1: 5
[main:1 @ f]:20:1
 1: 20
[main:2 @ g:7 @ f]:30:1
 1: 30
"""


def pprof(*arguments):
    return run("go", "tool", "pprof", "-symbolize=none", *arguments)


def folded(*arguments):
    stacks = Counter()
    for line in profmill("merge", "--to=folded", *arguments).out.splitlines():
        stack, count = line.rsplit(" ", 1)
        stacks[stack] += int(count)
    return stacks


def as_pprof_reads_it(*arguments):
    """Its stacks, folded."""
    profmill("merge", "--to=pprof", *arguments, "-o", "out.pb.gz")
    result = pprof("-traces", "out.pb.gz")
    assert result.err == ""
    stacks = Counter()
    for trace in re.split(r"-+\+-+\n", result.out)[1:-1]:
        count, frames = trace.split(None, 1)
        names = (frame.strip().removesuffix(" (inline)") for frame in frames.splitlines()[::-1])
        stacks[";".join(name.replace(";", ":") for name in names)] += int(count)
    return stacks


@pytest.mark.parametrize("sort", SORTS)
def test_real_profiles(new, sort):
    path = getattr(new, sort)()
    stacks = folded(path)
    assert stacks == as_pprof_reads_it(path)
    counts = diff(path, path)
    assert sum(stacks.values()) == pytest.approx(counts["new"]["total"])
    (lookup,) = (one["new"] for one in counts["functions"] if one["name"] == LOOKUP)
    assert sum(n for stack, n in stacks.items() if stack.startswith(LOOKUP)) == lookup
    twice = folded(path, path)
    assert twice[LOOKUP] == pytest.approx(2 * stacks[LOOKUP])


def test_inlined_callees_are_frames():
    expected = {"work()": 10, "work();void inner<int>()": 50, "work();void inner<int>();a:b": 40}
    assert folded(write("in", INLINED)) == as_pprof_reads_it("in") == expected
    assert re.search(
        r"50 .* 90 +90.00% +void inner<int>\(\) \(inline\)", pprof("-top", "out.pb.gz").out
    )


def test_contexts_are_stacks():
    expected = {"main": 5, "main;f": 20, "main;g;f": 30}
    assert folded(write("in", CONTEXTS)) == as_pprof_reads_it("in") == expected


@pytest.mark.threads
@pytest.mark.parametrize("style", ["lines", "contexts"])
def test_random_samples(style):
    files = Program(2, style).files(2)
    assert folded(*files, "-j3") == as_pprof_reads_it(*files, "-j1") != {}


def test_the_options_of_a_merge_apply():
    write("in", INLINED + "other:7:1\n 1: 7\n")
    assert folded("--weighted-input=3,in", "--function=other") == {"other": 21}
    assert folded("in", "--convert-sample-profile-layout=flat")["a:b"] == 40


def test_timers_are_time():
    write_stats("in", {"gvn.loads": 3, "time.gvn": 1.5})
    result = profmill("merge", "in", "--to=folded")
    assert result.out == "gvn.loads 3\n" and "--metric=seconds" in result.err
    profmill("merge", "in", "--to=pprof", "--metric=seconds", "-o", "out")
    assert re.search(r"1.50s +100% +time.gvn", pprof("-top", "out").out)


def test_what_is_left_out_is_told(new):
    assert "call chains are not read" in profmill("merge", new.recording(), "--to=folded").err


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("in --to=folded -o in", "would replace an input"),
        ("in --to=folded --text", "--to names the format"),
        ("huge --to=pprof", "2^63"),
        ("--to=pprof", "no input files"),
    ],
)
def test_errors(arguments, message):
    write("huge", f"f\n1\n1\n{2**63}\n")
    source = write("in", INLINED)
    assert message in profmill("merge", *arguments.split(), status=1).err
    assert source.read_text() == INLINED
