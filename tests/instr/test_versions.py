"""Which indexed version is written. test_compilers.py checks the rules against real compilers."""

import json
from pathlib import Path

import pytest
from support.instr_files import inputs_of, merge, raw_of, refusal
from support.instr_model import BYTE_COVERAGE, HOT, IR, LOOP_ENTRIES, TEMPORAL, VTABLES, Record
from support.instr_model import text_of
from support.tools import profmill

# Front-end hashes: packed statement codes, an MD5 of clang 21 or older, and that MD5 in clang 22.
RETURN, IF, AND_RETURN = 24, 10, 24 << 6 | 14
WIDE = 0xF3FF_1234_5678_9A00
NARROW = WIDE % 2**60


def functions(*hashes, counters=1, name="f", **rest):
    return [Record(f"{name}{n}", one, [1] * counters, **rest) for n, one in enumerate(hashes)]


SMALL = functions(RETURN)
OF_19 = functions(*range(WIDE, WIDE + 5))
OF_22 = functions(*range(NARROW, NARROW + 5))
MCDC = functions(RETURN, bitmap=b"\1")


@pytest.mark.parametrize(
    "content, version",
    [
        (raw_of(functions(IF, WIDE), 4), 4),
        (raw_of(functions(RETURN, WIDE), 4), 5),
        (raw_of(functions(AND_RETURN, counters=2), 5), 6),
        (raw_of(functions(AND_RETURN, counters=3), 5), 7),
        (raw_of(OF_19, 8), 7),
        (raw_of(OF_22, 8), 7),
        (raw_of(SMALL, 8, IR | TEMPORAL, stamps={"f0": 1}), 10),
        (raw_of(MCDC, 9), 11),
        (raw_of(SMALL), 12),
        (raw_of(OF_19), 12),
        (raw_of(OF_22), 13),
        (raw_of(OF_22, flags=IR), 12),
        (raw_of(functions(NARROW, name="_RNvCs1_4main")), 12),
        (raw_of([], 8), 7),
        (raw_of(SMALL, 11), 13),
        (text_of(functions(1024)), 12),
        (text_of(OF_19), 12),
        (text_of(OF_22), 13),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_default_version(content, version):
    assert merge(*inputs_of(content)).version == version
    assert merge("out.profdata").version == version or content == raw_of(SMALL, 11)


@pytest.mark.parametrize(
    "content, clang, version",
    [
        (raw_of(OF_19), 14, 7),
        (raw_of(OF_19), 18, 11),
        (raw_of(OF_19), 22, 12),
        (raw_of(OF_22), 22, 13),
        (raw_of(SMALL), 14, 7),
        (raw_of(OF_22, flags=IR), 16, 9),
        (raw_of(MCDC, 9), 22, 11),
        (raw_of(functions(IF, WIDE), 4), 19, 4),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_version_for_a_compiler(content, clang, version):
    assert merge(*inputs_of(content), f"--for=clang-{clang}").version == version


@pytest.mark.parametrize(
    "content, option, reason",
    [
        (raw_of(OF_22), "--for=clang-19", "hashes are those of clang 22"),
        (raw_of(OF_22), "--indexed-version=12", "hashes are those of clang 22"),
        (raw_of(OF_19), "--indexed-version=13", "hashes are those of clang 12 to 21"),
        (raw_of(SMALL), "--indexed-version=6", "hashes are those of clang 12"),
        (raw_of(MCDC), "--write-prev-version", "MC/DC"),
        (raw_of(MCDC), "--for=clang-18", "MC/DC"),
        (text_of(MCDC), "--indexed-version=11", "MC/DC"),
        (raw_of(MCDC, 9), "--indexed-version=12", "MC/DC"),
        (raw_of(MCDC, 9), "--indexed-version=10", "MC/DC"),
        (raw_of(SMALL, flags=IR | TEMPORAL, stamps={}), "--indexed-version=9", "temporal traces"),
        (raw_of(functions(1, sites={VTABLES: [[]]}), flags=IR), "--for=clang-18", "vtable"),
        (raw_of(SMALL, flags=IR | LOOP_ENTRIES), "--for=clang-19", "loop entries"),
        (raw_of(SMALL, flags=IR | BYTE_COVERAGE), "--for=clang-16", "block coverage"),
        (text_of([Record("f", 1, [HOT])], "ir"), "--for=clang-14", "markers"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_choice_that_loses_something_is_refused(content, option, reason):
    err = refusal(*inputs_of(content), option)
    assert err.startswith("error: in00: cannot write") and reason in err


@pytest.mark.parametrize(
    "options",
    ["--for=gcc-12", "--for=clang-99", "--indexed-version=3", "--indexed-version=14"]
    + ["--for=clang-14 --indexed-version=8", "--text --for=clang-19"],
)
def test_impossible_options(options):
    assert refusal(*inputs_of(raw_of(SMALL)), *options.split()).startswith("error: ")


def test_a_filter_does_not_change_the_version():
    (path,) = inputs_of(raw_of(functions(WIDE, NARROW)))
    assert merge(path, "--function=f1").version == 12


def test_bitmaps_of_llvm_18_never_meet_later_ones():
    old, new, plain = inputs_of(raw_of(MCDC, 9), raw_of(MCDC), raw_of(functions(1, name="g")))
    assert "in00" in refusal(old, new)
    assert merge(old, plain).version == 11
    assert merge("out.profdata", "--made-by=clang-19").version == 11
    profmill("merge", "--text", old, "-o", "text")
    assert merge("text").version == 11
    assert "MC/DC" in refusal("text", "--indexed-version=12")


def test_two_generations_keep_both_records_and_say_who_sees_which():
    of_14, of_19, of_22 = inputs_of(raw_of(OF_19, 8), raw_of(OF_19), raw_of(OF_22))
    merged = merge(of_19, of_22)
    assert (merged.version, len(merged.records)) == (12, 10)
    assert merged.err.startswith("warning: in02: its function hashes are those of clang 22")
    assert "clang 12 to 21 in in01" in merged.err and "--indexed-version 13" in merged.err

    merged = merge(of_14, of_22)
    assert (merged.version, len(merged.records)) == (13, 10)
    assert merged.err.startswith("warning: in00: ")
    assert merge(of_14, of_22, "--for=clang-14").version == 7
    assert merge(of_19, of_22, "--for=clang-22").version == 13


def test_a_lone_narrow_hash_may_be_chance():
    lone, sure = inputs_of(raw_of(functions(NARROW, name="g")), raw_of(OF_19))
    assert merge(lone).version == 13
    assert merge(lone, "--made-by=clang-19").version == 12
    merged = merge(lone, sure)
    assert (merged.version, merged.err) == (12, "")
    assert "clang 22" in merge(*inputs_of(raw_of(functions(NARROW)), raw_of(OF_19))).err


def test_old_hashes_in_text_are_pointed_out():
    (path,) = inputs_of(raw_of(functions(IF, WIDE), 4))
    assert "--made-by" in profmill("merge", "--text", path, "-o", "text").err
    assert merge("text", "--made-by=clang-5").version == 4


def test_binary_ids_that_do_not_fit_are_only_reported():
    merged = merge(*inputs_of(raw_of(SMALL, 8, ids=[b"id"])), "--report=report.json")
    (notice,) = json.loads(Path("report.json").read_text())["notices"]
    assert (merged.err, notice["topic"]) == ("", "binary-ids-left-out")
