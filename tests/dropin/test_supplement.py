"""`merge --supplement-instr-with-sample`."""

import hashlib
import random

import pytest
from support.instr_files import Indexed, merge, raw_of, refusal
from support.instr_model import HOT, IR, MEMOPS, WARM, Record, text_of
from support.tools import profdata, profmill, write

OPTION = "--supplement-instr-with-sample=samples"
BUSY = Record("busy", 1, [10**9, 10**8, 10**5, 10**4])


def random_profiles(seed, functions):
    """Functions of every heat in each profile. Some are static, and some have no counters."""
    rng = random.Random(seed)
    names = [f"f{number}" for number in range(functions)]

    def record(name):
        bits, zeros = rng.choice([1, 4, 8, 20, 30]), rng.choice([0, 0.5, 0.8, 1])
        counts = [
            rng.getrandbits(bits) * (rng.random() >= zeros) for _ in range(rng.randint(6, 16))
        ]
        sites = {MEMOPS: [[(8, counts[0] + 1)]]} if rng.random() < 0.3 else {}
        return Record(rng.choice(["", "", "a.c;"]) + name, 1, counts, sites=sites)

    def body(depth):
        indent, bits = " " * depth, rng.choice([2, 8, 16, 28])
        text = "".join(f"{indent}{line}: {rng.getrandbits(bits)}\n" for line in range(1, 4))
        if depth < 4 and rng.random() < 0.4:
            text += f"{indent}{rng.choice([0, 9])}: {rng.choice(names)}:99\n{body(depth + 1)}"
        return text

    write("counts", text_of([record(name) for name in names if rng.random() < 0.8], "ir"))
    write("samples", "".join(f"{name}:99:3\n{body(1)}" for name in names if rng.random() < 0.6))


def same_as_llvm(*options):
    ours = merge(OPTION, "counts", *options)
    profdata("merge", OPTION, "counts", *options, "-o", "theirs")
    theirs = Indexed("theirs")
    assert (ours.records, ours.summaries) == (theirs.records, theirs.summaries)
    return ours


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--sparse"],
        ["--zero-counter-threshold=0.25"],
        ["--suppl-min-size-threshold=0"],
        ["--instr-prof-cold-threshold=2000000"],
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_result_is_llvms(seed, options):
    random_profiles(seed, 300)
    plain, ours = merge("counts").counts(), same_as_llvm(*options).counts()
    changed = [counts[0] for name, counts in ours.items() if counts != plain[name]]
    assert HOT in changed and WARM in changed and min(changed) < WARM


@pytest.mark.threads
def test_many_functions_and_binary_samples():
    random_profiles(5, 9000)
    expected = same_as_llvm("-j=4").records
    for option in ("--extbinary", "--use-md5"):
        profmill("merge", option, "samples", "-o", "samples")
        assert merge(OPTION, "-j4", "counts").records == expected


def cold(name):
    return Record(name, 1, [0] * 10)


def supplemented(records, samples):
    write("counts", text_of([BUSY, *records], "ir"))
    write("samples", samples)
    return same_as_llvm()


SUFFIX = f".__uniq.{int(hashlib.md5(b'a.c').hexdigest(), 16)}"


@pytest.mark.parametrize("in_counts", ["", SUFFIX])
@pytest.mark.parametrize("in_samples", ["", SUFFIX])
def test_either_build_may_have_unique_suffixes(in_counts, in_samples):
    name = f"a.c;f{in_counts}"
    write("counts", text_of([BUSY, cold(name)], "ir"))
    write("samples", f"f{in_samples}:9:9\n 1: 9\n")
    assert merge(OPTION, "counts").counts()[name][0] == HOT


def test_static_functions_of_one_name_are_left_alone():
    merged = supplemented([cold("a.c;f"), cold("b.c;f")], "f:9:9\n 1: 9\n")
    assert merged.counts()["a.c;f"] == merged.counts()["b.c;f"] == [0] * 10
    assert "warning: Static function f has multiple promoted names" in merged.err


def test_contexts():
    merged = supplemented([cold("f"), cold("g")], "[g:1 @ f]:900:9\n 1: 900\n[g]:1:1\n 1: 1\n")
    assert merged.counts()["f"][0] == HOT


def test_several_weighted_raw_inputs():
    write("samples", "f:9:9\n 1: 9\n")
    raw = write("raw", raw_of([BUSY, Record("f", 1, [1] * 10)], flags=IR))
    merge(raw, f"--weighted-input=2,{raw}")
    profdata("merge", OPTION, "out.profdata", "-o", "theirs")
    assert merge(OPTION, raw, f"--weighted-input=2,{raw}").records == Indexed("theirs").records


def test_markers_are_refused_for_a_clang_that_would_misread_them():
    supplemented([cold("f")], "f:9:9\n 1: 9\n")
    assert "hot or warm markers" in refusal(OPTION, "counts", "--for=clang-14")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([OPTION, "samples"], "does not apply to sample profiles"),
        (["--supplement-instr-with-sample=counts", "counts"], "counts: "),
        (["--supplement-instr-with-sample=missing", "counts"], "missing: No such file"),
        ([OPTION, "counts", "--zero-counter-threshold=70"], "not a number from 0 to 1"),
    ],
)
def test_refusals(arguments, message):
    random_profiles(1, 10)
    assert message in refusal(*arguments)
