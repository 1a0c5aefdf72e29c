"""Small cases for each rule, and for each input that llvm-profdata 22 gets wrong."""

import json
import struct
from itertools import permutations
from pathlib import Path

import pytest
from support.instr_files import inputs_of, merge, raw_of, refusal
from support.instr_model import BYTE_COVERAGE, CALLS, CONTEXT_SENSITIVE, ENTRY_FIRST, ENTRY_ONLY
from support.instr_model import HOT, IR, LOOP_ENTRIES, MAX_COUNT, MEMOPS, TEMPORAL, UNKNOWN, VTABLES
from support.instr_model import WARM, Record, md5, text_of
from support.tools import profdata, profmill, saved_forms, write

FORMATS = pytest.mark.parametrize("form", [raw_of, text_of])


def foo(*counts, **rest):
    return [Record("foo", 7, list(counts), **rest)]


def sites_of(merged, kind):
    return merged.records["foo", 7].sites[kind]


def test_same_header_and_build_id_are_no_proof_of_the_same_program():
    one = raw_of([Record("aa", 1, [1]), Record("bb", 1, [2, 3])], compress=False, ids=[b"same"])
    two = raw_of([Record("cc", 1, [4, 5]), Record("dd", 1, [6])], compress=False, ids=[b"same"])
    assert one[:144] == two[:144]
    counts = merge(*inputs_of(one, two, one)).counts()
    assert counts == {"aa": [2], "bb": [4, 6], "cc": [4, 5], "dd": [6]}


@FORMATS
def test_counters_saturate_with_a_warning(form):
    (path,) = inputs_of(form(foo(2**56, 1)))
    merged = merge(*[f"--weighted-input=200,{path}"] * 2)
    assert merged.counts() == {"foo": [MAX_COUNT, 400]}
    assert f"{path}: foo: counter overflow" in merged.err


def test_summary_does_not_wrap():
    summary = merge(*inputs_of(text_of(foo(2**63, 2**63, 2**63)))).summaries[0]
    assert summary[5] == 2**64 - 1
    assert summary[6:9] == [10000, 2**63, 3]


def test_value_counts_saturate():
    (path,) = inputs_of(text_of(foo(1, sites={MEMOPS: [[(8, 2**63)]]})))
    merged = merge(path, path)
    assert sites_of(merged, MEMOPS) == [[(8, 2**64 - 1)]]
    assert "counter overflow" in merged.err


@pytest.mark.threads
@FORMATS
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_first_input_wins_a_conflict(form, threads):
    paths = inputs_of(*(form(foo(*counts)) for counts in ([1, 2], [10, 20, 30], [1, 2], [1, 1, 1])))
    merged = merge(f"-j={threads}", *paths)
    assert merged.counts() == {"foo": [2, 4]}
    warning, hint, summary = merged.err.splitlines()
    assert "in01: foo: function basic block count change detected (counter mismatch)" in warning
    assert "in00" in warning and "left out 63 counts" in warning
    assert hint.startswith("Make sure that all profile data")
    assert summary.endswith("left out 63 counts")
    assert merge(f"-j={threads}", *paths[::-1]).counts() == {"foo": [11, 21, 31]}


def test_an_input_that_failed_wins_nothing():
    paths = inputs_of(text_of(foo(1, 2)) + "bar\n1\nx\n", text_of(foo(3)))
    assert merge("--failure-mode=all", *paths).counts() == {"foo": [3]}


def test_first_record_wins_within_a_file_of_several_profiles():
    assert merge(*inputs_of(raw_of(foo(1, 2)) + raw_of(foo(3)))).counts() == {"foo": [1, 2]}
    assert merge(*inputs_of(raw_of(foo(3)) + raw_of(foo(1, 2)))).counts() == {"foo": [3]}


def test_many_conflicts_are_summed_up():
    programs = ([Record(f"f{n}", 1, [1] * size) for n in range(300)] for size in (1, 2))
    merged = merge(*inputs_of(*map(text_of, programs)), "--report=report.json")
    assert len(merged.err.splitlines()) < 10
    assert "295 more" in merged.err and "left out 600 counts" in merged.err
    report = json.loads(Path("report.json").read_text())
    assert report["totals"]["counts_left_out"] == 600
    assert {notice["function"] for notice in report["notices"]} == {f"f{n}" for n in range(300)}


def test_counters_still_add_when_bitmaps_or_sites_differ():
    first = foo(1, bitmap=b"\1", sites={CALLS: [[("foo", 1)]], MEMOPS: [[(8, 1)]]})
    second = foo(2, bitmap=b"\2", sites={CALLS: [[("foo", 5)], []], MEMOPS: [[(8, 2)]]})
    third = foo(4, bitmap=b"\4\4", sites=first[0].sites)
    merged = merge(*inputs_of(*map(text_of, (first, second, third))))
    content = merged.records["foo", 7]
    assert (content.counts, content.bitmap) == ([7], b"\3")
    assert content.sites == {CALLS: [[(md5("foo"), 2)]], MEMOPS: [[(8, 4)]]}
    assert "in01: foo: function value site count change detected" in merged.err
    assert "in02: foo: function bitmap size change detected" in merged.err


def test_a_bitmap_in_text_belongs_to_its_record_alone():
    (path,) = inputs_of("a\n1\n1\n1\n$1\n0x5\n\nb\n1\n1\n1\n")
    merged = merge(path, path)
    assert (merged.records["a", 1].bitmap, merged.records["b", 1].bitmap, merged.err) == (
        b"\5",
        b"",
        "",
    )


def test_markers_keep_their_meaning():
    hot, warm, plain = inputs_of(*(text_of(foo(first, 0)) for first in (HOT, WARM, 5)))
    assert merge(f"--weighted-input=3,{warm}").counts() == {"foo": [WARM, 0]}
    assert merge(warm, f"--weighted-input=3,{hot}", warm).counts() == {"foo": [HOT, 0]}
    merged = merge(warm, plain)
    assert merged.counts() == {"foo": [WARM, 0]}
    assert "counter mismatch" in merged.err


@FORMATS
def test_weights_reach_new_values_but_not_bitmaps(form):
    one, two = inputs_of(
        form(foo(1, bitmap=b"\1", sites={MEMOPS: [[(1, 10)]]})),
        form(foo(1, bitmap=b"\2", sites={MEMOPS: [[(2, 10)]]})),
    )
    merged = merge("-j=1", one, f"--weighted-input=3,{two}")
    assert sites_of(merged, MEMOPS) == [[(1, 10), (2, 30)]]
    assert merged.records["foo", 7].bitmap == b"\3"


def test_a_full_site_is_cut_once_at_the_end():
    # The value 1000 is the coldest of each input, and the hottest of all.
    sites = [[(n, 5) for n in range(start, start + 200)] + [(1000, 4)] for start in (0, 200, 400)]
    paths = inputs_of(*(text_of(foo(1, sites={MEMOPS: [site]})) for site in sites))
    results = [merge(*order) for order in permutations(paths)]
    assert len({merged.bytes for merged in results}) == 1
    assert sites_of(results[0], MEMOPS) == [[(n, 5) for n in range(254)] + [(1000, 12)]]
    assert "left out 346 with 1730 counts" in results[0].err


@FORMATS
def test_unknown_targets_do_not_add_up_to_a_hot_one(form):
    sites = [(UNKNOWN, 2), ("foo", 5), (UNKNOWN, 4)], [(UNKNOWN, 3), (UNKNOWN, 1), ("foo", 5)]
    merged = merge(*inputs_of(*(form(foo(1, sites={CALLS: [site]})) for site in sites)))
    assert sites_of(merged, CALLS) == [[(0, 3), (0, 7), (md5("foo"), 10)]]


def test_continuous_mode_has_no_value_data():
    run = foo(3, sites={CALLS: [[("foo", 3)]]})
    bare = raw_of(run, flags=IR, values=False)
    merged = merge(*inputs_of(bare, bare + bytes(4096) + bare, raw_of(run, flags=IR)))
    assert merged.counts() == {"foo": [12]}
    assert sites_of(merged, CALLS) == [[(md5("foo"), 3)]]
    assert merged.err == ""


def test_single_byte_coverage_counts_runs():
    runs = [raw_of(foo(*hits), flags=BYTE_COVERAGE) for hits in ([1, 0, 0], [1, 1, 0])]
    merged = merge(*inputs_of(*runs))
    assert (merged.counts(), merged.flags) == ({"foo": [2, 1, 0]}, BYTE_COVERAGE)


@pytest.mark.parametrize("mode", ["any", "all", "warn"])
@pytest.mark.parametrize(
    "one, other",
    [
        (0, IR),
        (0, BYTE_COVERAGE),
        (IR | BYTE_COVERAGE, IR | BYTE_COVERAGE | ENTRY_ONLY),
        (IR, IR | ENTRY_FIRST),
        (IR, IR | LOOP_ENTRIES),
    ],
)
def test_different_measurements_are_refused(one, other, mode):
    paths = inputs_of(raw_of(foo(1), flags=one), raw_of(foo(1), flags=other))
    err = refusal(f"--failure-mode={mode}", *paths)
    assert err.startswith("error: in01: ") and "in00" in err


def test_context_sensitive_counts_join_plain_ones():
    sensitive = raw_of([Record("foo", 7 | 1 << 60, [9])], flags=IR | CONTEXT_SENSITIVE)
    merged = merge(*inputs_of(raw_of(foo(1), flags=IR), sensitive))
    assert merged.flags == IR | CONTEXT_SENSITIVE
    assert [summary[5] for summary in merged.summaries] == [1, 9]


def test_entry_only_coverage_survives_text():
    (raw,) = inputs_of(raw_of(foo(1), flags=IR | BYTE_COVERAGE | ENTRY_ONLY))
    profmill("merge", "--text", raw, "-o", "text")
    assert merge("text").bytes == merge(raw).bytes
    assert "Total functions: 1" in profdata("show", "text").out


def test_sparse_drops_a_name_only_if_all_of_it_is_zero():
    records = [Record("idle", 1, [0]), Record("two", 1, [0]), Record("two", 2, [1])]
    (path,) = inputs_of(text_of(records + [Record("bits", 1, [0], b"\1")]))
    assert set(merge("--sparse", path).records) == {("two", 1), ("two", 2), ("bits", 1)}


def test_function_filters():
    names = ["main", "_Z3foo", "_Z3bar", "?f@@YAHH@Z"]
    (path,) = inputs_of(text_of([Record(name, 1, [1]) for name in names]))
    merged = merge(path, "--function=^_Z", "--no-function=bar$")
    assert list(merged.counts()) == ["_Z3foo"]
    assert merged.err == "3 of 4 functions in the original profile are filtered.\n"
    assert list(merge(path, "--function=?f@@YAHH@Z").counts()) == [names[3]]
    assert "not a regular expression" in refusal(path, "--function=(")


def test_vtable_names_are_kept_unless_unwanted():
    (path,) = inputs_of(raw_of(foo(1, sites={VTABLES: [[("_ZTV1A", 4)]]}), flags=IR))
    for option, named in (("--keep-vtable-symbols=false", False), ("--binary", True)):
        assert sites_of(merge(path, option), VTABLES) == [[(md5("_ZTV1A"), 4)]]
        shown = profdata("show", "--all-functions", "--show-vtables", "out.profdata").out
        assert ("_ZTV1A" in shown) == named


def traced(order, flags=0):
    records = [Record(name, 1, [1]) for name in "abcde"]
    stamps = {name: time for time, name in enumerate(order, 1)} | {"e": 2**64 - 1}
    return raw_of(records, flags=IR | TEMPORAL | flags, stamps=stamps)


@pytest.mark.parametrize("flags", [0, BYTE_COVERAGE])
def test_timestamps_become_a_weighted_trace(flags):
    (path,) = inputs_of(traced("cab", flags))
    merged = merge(f"--weighted-input=4,{path}")
    assert (merged.seen, merged.traces) == (1, [(4, [md5(name) for name in "cab"])])
    assert merged.counts() == {name: [4] for name in "abcde"}
    profmill("merge", "--text", "out.profdata", "-o", "text")
    assert merge("text").bytes == merged.bytes


@pytest.mark.threads
def test_traces_over_the_limit_are_chosen_by_content():
    paths = inputs_of(*map(traced, permutations("abcd"))) * 10
    limits = ["--temporal-profile-trace-reservoir-size=9", "--temporal-profile-max-trace-length=3"]
    merged = merge("-j=1", *limits, *paths)
    assert (merged.seen, [len(trace) for _, trace in merged.traces]) == (240, [3] * 9)
    assert len({tuple(trace) for _, trace in merged.traces}) > 4
    assert "kept 9 of 240 temporal traces" in merged.err
    assert merge("-j=4", *limits, *paths[::-1]).bytes == merged.bytes


SAVED = text_of(
    [Record("café", 1, [1, 2], b"\5", {CALLS: [[("café", 3)]]}), Record("b", 2, [4])], "ir"
)


@pytest.mark.parametrize("text", [SAVED, SAVED.removeprefix(":ir\n")], ids=["ir", "front-end"])
@pytest.mark.parametrize("form", saved_forms(""))
def test_text_as_people_save_it(text, form):
    clean, saved = inputs_of(text, saved_forms(text)[form])
    assert merge(saved).bytes == merge(clean).bytes
    assert merge(saved).counts() == {"café": [1, 2], "b": [4]}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(encoding):
    assert "UTF-16" in refusal(*inputs_of(SAVED.encode(encoding)))


@pytest.mark.parametrize("name", ["#x", ":x", "12", "a\nb", " a", "$1"])
def test_text_refuses_a_name_that_it_would_misread(name):
    assert "cannot hold the name" in refusal("--text", *inputs_of(raw_of([Record(name, 1, [1])])))


def test_text_says_when_a_target_loses_its_identity():
    merge(*inputs_of(text_of(foo(1, sites={CALLS: [[("no record", 1)]]}))))
    done = profmill("merge", "--text", "out.profdata")
    assert f"{UNKNOWN}:1" in done.out and "1 reference had only an MD5" in done.err


def test_counters_off_the_boundary_as_on_windows():
    raw = raw_of(foo(5, 6, 7), version=8)
    words = list(struct.unpack_from("<11Q", raw))
    words[5] += 1
    words[8] -= 7
    counters = bytes(7) + raw[136:160] + bytes(1)
    skewed = struct.pack("<11Q", *words) + raw[88:136] + counters + raw[160:]
    assert merge(*inputs_of(skewed, raw, skewed)).counts() == {"foo": [15, 18, 21]}


def test_unpadded_binary_id_of_llvm_13():
    raw = raw_of(foo(5), version=7, ids=[b"x" * 20])
    unpadded = raw[:16] + struct.pack("<Q", 28) + raw[24:116] + raw[120:]
    merged = merge(write("raw", unpadded), "--indexed-version=9")
    assert (merged.counts(), merged.ids) == ({"foo": [5]}, [b"x" * 20])
