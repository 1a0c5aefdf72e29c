"""Damaged files: a clear error, no crash, and none of the file merged."""

import json
import random
import struct
from pathlib import Path

import pytest
from support.instr_files import inputs_of, merge, raw_of, refusal
from support.instr_model import CORRELATED, IR, MEMPROF, Record
from support.instr_model import random_program, random_run, sum_of, text_of
from support.specimens import RUN, specimen
from support.tools import profmill, write

RAW = raw_of(RUN, flags=IR, ids=[b"build id"])
VALUE_DATA_AT = len(raw_of(RUN, flags=IR, ids=[b"build id"], values=False))


def lenient(*arguments):
    merged = merge("--failure-mode=warn", "--report=report.json", "--instr", *arguments)
    merged.inputs = json.loads(Path("report.json").read_text())["inputs"]
    return merged


def with_word(data, number, value):
    return data[: 8 * number] + struct.pack("<Q", value) + data[8 * number + 8 :]


def indexed_bytes():
    return specimen("instrumentation/indexed").read_bytes()


def test_a_cut_file_gives_both_sizes():
    err = refusal(write("cut.profraw", RAW[:300]))
    assert err.startswith("warning: cut.profraw: truncated profile data: the file is cut short")
    assert f"{VALUE_DATA_AT} bytes, found 300" in err
    assert err.splitlines()[1] == "error: no profile can be merged"


@pytest.mark.parametrize("order", "<>")
def test_no_part_of_any_cut_raw_file_is_merged(order):
    raw = raw_of(RUN, flags=IR, order=order, ids=[b"build id"])
    # A file that ends just before its value data is what continuous mode writes.
    cuts = [write(f"in/{n:03}", raw[:n]) for n in range(1, len(raw)) if n != VALUE_DATA_AT]
    merged = lenient(*cuts, write("whole", raw))
    assert merged.records == sum_of([RUN])
    assert [one["status"] for one in merged.inputs] == ["skipped"] * len(cuts) + ["merged"]
    assert all("cut short" in one["reason"] for one in merged.inputs[7:-1])


def test_no_part_of_any_cut_indexed_file_is_merged():
    whole = indexed_bytes()
    cuts = [write(f"in/{size:04}", whole[:size]) for size in range(1, len(whole))]
    merged = lenient(*cuts)
    assert merged.records == {}
    assert all("cut short" in one["reason"] for one in merged.inputs[7:])


def test_a_whole_profile_before_a_cut_one_is_not_merged_either():
    assert lenient(*inputs_of(RAW + RAW[:-8], RAW)).records == sum_of([RUN])


@pytest.mark.threads
@pytest.mark.parametrize("form", ["raw", "indexed", "text"])
def test_damage_late_in_a_large_file_leaves_nothing_behind(form):
    rng = random.Random(1)
    run = random_run(rng, random_program(rng, 5000))
    whole = raw_of(run, flags=IR) if form == "raw" else text_of(run, "ir").encode()
    damaged = whole[:-8] if form == "raw" else whole + b"last\n1\n1\nnot a count\n"
    if form == "indexed":
        whole = merge(write("text", whole)).bytes
        at = whole.rindex(b"main")
        damaged = whole[:at] + b"X" + whole[at + 1 :]
    merged = lenient("-j=3", *inputs_of(damaged, whole, damaged))
    assert merged.records == sum_of([run])
    assert [one["status"] for one in merged.inputs] == ["skipped", "merged", "skipped"]


@pytest.mark.parametrize("compress", [False, True])
def test_a_damaged_name_table_fails_wherever_the_file_stands(compress):
    good = raw_of([Record("function", 1, [1])], compress=compress)
    at = 128 + 64 + 8
    for damage in (b"\x7f", b"\xff" * 9, b"\x08\x7f", good[at : at + 5] + b"?"):
        paths = inputs_of(good, good[:at] + damage + good[at + len(damage) :])
        for order in (paths, paths[::-1]):
            merged = lenient("-j=1", *order)
            assert merged.counts() == {"function": [1]}
            assert "in01: " in merged.err and "name table" in merged.err


def test_records_may_share_counters_but_not_without_limit():
    def sharing(copies):
        raw = raw_of(
            [Record("big", 0, [1] * 20_000)] + [Record("big", n, [0]) for n in range(copies)]
        )
        raw = bytearray(raw)
        for number in range(1, copies + 1):
            pointer = struct.unpack_from("<q", raw, 128 + 16)[0] - 64 * number
            struct.pack_into("<q", raw, 128 + 64 * number + 16, pointer)
            struct.pack_into("<I", raw, 128 + 64 * number + 48, 20_000)
        return write("raw", raw)

    assert merge(sharing(1)).counts() == {"big": [2] * 20_000}
    assert "more than 64 times" in refusal(sharing(1000))


def test_an_implausible_counter_skips_the_file_and_names_the_function():
    bad = [Record("fine", 1, [5]), Record("victim", 1, [1, 0xAAAA_AAAA_AAAA_AAAA])]
    good = [Record("fine", 1, [1]), Record("victim", 1, [2**56, 1])]
    merged = lenient(*inputs_of(raw_of(bad), raw_of(good)))
    assert merged.counts() == {"fine": [1], "victim": [2**56, 1]}
    assert "in00: excessively large counter value" in merged.err and "victim" in merged.err


@pytest.mark.parametrize(
    "content, message",
    [
        (with_word(RAW, 1, 12), "version = 12; expected version = 2, or 4 to 11"),
        (with_word(RAW, 1, 3), "version = 3; expected version = 2, or 4 to 11"),
        (with_word(RAW, 1, 10 | 1 << 40), "unknown flags"),
        (with_word(RAW, 1, 10 | CORRELATED), "debug info/binary for correlation is required"),
        (with_word(RAW, 3, 0), "debug info/binary for correlation is required"),
        (with_word(RAW, 3, 2**61), "cut short"),
        (with_word(RAW, 20, 8), "counter offset"),
        (with_word(raw_of(RUN[1:], version=11), 9, 1), "uniform counters"),
        (RAW + b"trailing bytes that are no profile", "bad magic"),
        (b"\xfflprofi\x81" + struct.pack("<9Q", 14, *[0] * 8), "versions 1 to 13 are read"),
        (with_word(RAW, 1, 10 | MEMPROF), "unknown flags"),
        (b"\x81rforpm\xff" + bytes(40), "MemProf"),
        (b"\x7fELF" + bytes(60), "it is an ELF file"),
        (bytes(4096), "starts with the bytes 0000000000000000"),
        ("foo\n1\n2\n5\n", "cut short after line 4"),
        ("foo\n1\n2\n5\n-6\n", "(line 5: '-6')"),
        ("foo\n1\n1\n18446744073709551616\n", "(line 4: "),
        ("foo\n1\n0\n", "number of counters is zero"),
        ("foo\n1\n4000000000\n1\n", "cut short"),
        ("foo\n1\n1\n1\n1\n0\n70000\n", "number of value sites is invalid"),
        (":ir\n:irr\nfoo\n1\n1\n1\n", "unknown directive (line 2: ':irr')"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_the_message_names_the_file_and_the_cause(content, message):
    path = write("bad", content)
    for err in (refusal("--instr", path), profmill("show", "--instr", path, status=1).err):
        assert err.split(": ")[1] == "bad" and message in err.splitlines()[0]


@pytest.mark.parametrize("form", ["raw", "indexed", "text"])
def test_random_damage_never_crashes(form):
    rng = random.Random(form)
    whole = {"raw": RAW, "indexed": indexed_bytes(), "text": text_of(RUN, "ir").encode()}[form]
    paths = []
    for number in range(3000):
        damaged = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            # The version word is left alone: inputs with other flags would stop the merge.
            at = rng.randrange(16, len(whole))
            damaged[at] = rng.choice([0, 1, 10, 48, 255, damaged[at] ^ 1 << rng.randrange(8)])
        paths.append(write(f"in/{number:04}", damaged))
    statuses = {one["status"] for one in lenient("in").inputs}
    assert {"merged", "skipped"} <= statuses
    everything = ["--all-functions", "--counts", "--ic-targets", "--show-vtables", "--memop-sizes"]
    for path in paths[:60]:
        assert profmill("show", *everything, path, status=None).status in (0, 1)
