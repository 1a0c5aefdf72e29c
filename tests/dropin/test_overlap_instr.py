"""`overlap` of instrumentation profiles."""

import random
from dataclasses import replace

import pytest
from support.instr_files import raw_of
from support.instr_model import CALLS, HOT, IR, MEMOPS, UNKNOWN, VTABLES
from support.instr_model import Record, random_program, random_run, text_of
from support.tools import profdata, profmill, write

CS = 1 << 60


def edited(rng, program):
    """The next release: functions go, come, and change their hash, counters or sites."""
    changes = [
        lambda record: replace(record, name=record.name + "new"),
        lambda record: replace(record, hash=record.hash + 1),
        lambda record: replace(record, counts=record.counts + [0]),
        lambda record: replace(record, sites={MEMOPS: [[]] * 3}),
    ]
    return program[:12] + [
        rng.choice(changes)(record) if rng.random() < 0.2 else record for record in program[12:]
    ]


def two_profiles(seed, functions, form):
    rng = random.Random(seed)
    program = random_program(rng, functions, kinds=(CALLS, MEMOPS, VTABLES))
    for name, version in (("base", program), ("test", edited(rng, program))):
        records = random_run(rng, version)
        if functions > 1000:  # llvm-profdata rounds sums above 2^53
            records = [replace(r, counts=[count % 2**30 for count in r.counts]) for r in records]
        write(name, raw_of(records, flags=IR) if form == "raw" else text_of(records, "ir"))
        if form == "indexed":
            profmill("merge", name, "-o", name)


def same_as_llvm(*options):
    ours = profmill("overlap", *options, "base", "test")
    assert (ours.out, ours.err) == (profdata("overlap", *options, "base", "test").out, "")
    return ours.out


def overlap(base, test, *options, directive="ir"):
    paths = write("base", text_of(base, directive)), write("test", text_of(test, directive))
    return profmill("overlap", *options, *paths).out


@pytest.mark.parametrize("form", ["text", "raw", "indexed"])
@pytest.mark.parametrize("seed", range(3))
def test_text_is_llvms(seed, form):
    two_profiles(seed, 150, form)
    program_level = same_as_llvm()
    for line in ("mismatch", "only in test_profile", "IndirectCall", "MemOP", "VTable"):
        assert line in program_level
    for option in ("--value-cutoff=0", "--value-cutoff=4000", "--function=main1"):
        assert "Function level" in same_as_llvm(option)


@pytest.mark.threads
def test_profiles_of_many_parts():
    two_profiles(7, 20000, "indexed")
    assert same_as_llvm("--value-cutoff=1000").count("Function level") > 1000


def test_one_name_with_several_hashes():
    overlap(
        [Record("f", number, [number, 5]) for number in range(1, 40, 2)],
        [Record("f", number, [7, number]) for number in range(0, 45, 3)],
    )
    assert "functions mismatch: 8" in same_as_llvm("--function=f")


def test_a_share_halfway_between_two_roundings():
    """It is 59.5625%, so the order of the additions decides the last digit."""
    base, test = (
        [Record("f", 1, [1], sites={MEMOPS: [[(1, a)], [(1, b), (2, c)]]})]
        for a, b, c in ((13, 10, 2), (21, 12, 31))
    )
    overlap(base, test)
    assert "MemOP profile overlap: 59.563%" in same_as_llvm("--function=f")


@pytest.mark.parametrize("base, test, named", [(0, 1, "base"), (1, 0, "test"), (0, 0, "base")])
def test_profile_without_counts(base, test, named):
    text = overlap([Record("f", 1, [base])], [Record("f", 1, [test])])
    assert text == f"Sum of edge counts for profile {named} is 0.\n"


def test_large_sums_are_exact_and_do_not_wrap():
    text = overlap([Record("f", 1, [2**60, 1])], [Record("f", 1, [2**63, 2**63])])
    assert f"base count sum: {2**60 + 1}\n" in text and f"test count sum: {2**64}\n" in text
    assert "overlap: 50.000%" in text


def test_records_with_and_without_context_are_compared_apart():
    base = [Record("f", 1, [1, 3]), Record("f", CS | 1, [400, 400])]
    test = [Record("f", 1, [3, 1]), Record("f", CS | 1, [900, 900])]
    assert "Edge profile overlap: 50.000%" in overlap(base, test, directive="csir")
    assert "Edge profile overlap: 100.000%" in overlap(base, test, "--cs", directive="csir")
    assert "overlap: 20050.000%" in profdata("overlap", "base", "test").out


def test_a_record_that_comes_twice_is_added_up():
    halves = [Record("f", 1, [1, 0], sites={MEMOPS: [[(8, 2)]]})]
    halves += [Record("f", 1, [0, 3], sites={MEMOPS: [[(8, 1), (1, 3)]]})]
    whole = [Record("f", 1, [1, 3], sites={MEMOPS: [[(1, 3), (8, 3)]]})]
    assert overlap(whole, halves) == overlap(halves, whole) == overlap(whole, whole)


def test_a_marker_is_no_count():
    plain = [Record("f", 1, [5, 5])]
    assert "base count sum: 10\n" in overlap(plain + [Record("g", 1, [HOT, 0])], plain)


def test_unknown_targets_pair_up_by_rank():
    def calling(*counts):
        return [Record("f", 1, [1], sites={CALLS: [[(UNKNOWN, count) for count in counts]]})]

    assert "IndirectCall profile overlap: 100.000%" in overlap(calling(9, 1), calling(1, 9))


def test_raw_profiles_of_two_llvm_versions():
    records = [Record("f", 1, [1, 3])]
    paths = write("old", raw_of(records, 8)), write("new", raw_of(records, 10))
    assert "overlap: 100.000%" in profmill("overlap", *paths).out


def test_output_file_and_standard_input():
    expected = overlap([Record("f", 1, [1, 3])], [Record("f", 1, [2, 2])])
    profmill("overlap", "base", "-", "-o", "out", stdin=open("test").read())
    assert open("out").read() == expected.replace("test_profile: test", "test_profile: -")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["good"], "overlap takes two files"),
        (["good", "missing"], "missing: No such file"),
        (["good", "."], ".: Is a directory"),
        (["good", "empty"], "empty: empty raw profile file"),
        (["cut", "good"], "cut: truncated profile data"),
        (["good", "samples"], "samples: unrecognized instrumentation profile encoding format"),
        (["good", "good", "-o", "./good"], "the output would replace an input"),
    ],
)
def test_refusals(arguments, message):
    raw = raw_of([Record("f", 1, [1, 3])])
    for name, content in dict(good=raw, cut=raw[:-24], empty="", samples="f:1:1\n 1: 1\n").items():
        write(name, content)
    done = profmill("overlap", *arguments, status=1)
    assert message in done.err and done.out == ""
    assert open("good", "rb").read() == raw
