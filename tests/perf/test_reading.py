"""perf.data in all its forms: totals, mappings, and what is wrong with a file."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from support.perfdata import (
    ADDR,
    BRANCHES,
    CHAIN,
    CPU,
    ID,
    IDENTIFIER,
    IP,
    PERIOD,
    RAW,
    READ,
    STREAM,
    TID,
    TIME,
    USUAL,
    Event,
    Recording,
    lnt,
    shares,
)
from support.tools import PROFMILL, SHARED_SAMPLES, peak_kilobytes, profmill, shared_samples, write

JIT = 0x10000


def totals(path, *options):
    return lnt("getTopLevelCounters", path, *options)


@pytest.mark.threads
@pytest.mark.parametrize("path", shared_samples("perf/*/*.perf_data", "perf/*/*perf.data*"))
def test_totals_of_public_recordings(path):
    table = (SHARED_SAMPLES / "perf" / "README.md").read_text()
    row = re.search(rf"^\| `\w+/{re.escape(path.name)}` \|.*", table, re.M)[0]
    expected = {name: int(total) for name, total in re.findall(r"`([^`]+)` \d+ / (\d+)", row)}
    profmill("merge", path, "-o", "a.lntprof", "--symfs", "nowhere")
    assert totals("a.lntprof") == expected


def forms(recording):
    yield "file", recording.as_file()
    yield "pipe", recording.as_pipe()
    yield "zstd", recording.as_packed()
    yield "aligned zstd", recording.as_packed(60_000, aligned=True)


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(12))
def test_any_layout_in_any_form(work, seed):
    chance = random.Random(seed)
    events = []
    for number in range(chance.choice((1, 3))):
        extras = (ADDR, ID, STREAM, CPU, PERIOD, CHAIN, RAW, BRANCHES)
        fields = IDENTIFIER | IP | TID | TIME | sum(chance.sample(extras, chance.randrange(8)))
        events.append(Event(f"e{number}", fields, chance.randrange(1, 9999)))
    recording = Recording(events, chance.choice("<>"), has_times=seed % 3 > 0)
    bias = recording.load(work)
    expected = {event.name: Counter() for event in events}
    for _ in range(6000):
        number, name = chance.randrange(len(events)), chance.choice(("main", "fib", None))
        event, period = events[number], chance.randrange(1, 1 << 40)
        recording.sample(bias + work[name] if name else 64, period, event=number)
        expected[event.name][name] += period if event.fields & PERIOD else event.period
    for form, content in forms(recording):
        profmill("merge", write("a.data", content), "-o", "a.lntprof", "-j3")
        assert totals("a.lntprof") == {name: one.total() for name, one in expected.items()}, form
        counts = expected["e0"]
        assert shares("a.lntprof", event="e0") == pytest.approx(
            {name: 100 * counts[name] / counts.total() for name in ("main", "fib")}
        )


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(10))
def test_mappings_follow_processes_and_time(work, seed):
    """Against a model that keeps each process's pages. The file has the records in any order."""
    chance, recording = random.Random(seed), Recording()
    offset, address, _ = work.segments[0]
    first = [work[name] - address + offset for name in ("main", "fib", "choose", "other")]
    names = dict(zip(first, ("main", "fib", "choose", "other")))
    spaces, expected = {1: {}}, Counter()
    for time in range(1, 12_000):
        pid, step = chance.choice(list(spaces)), chance.random()
        page = chance.randrange(12)
        if step < 0.04:
            pages, at = chance.randrange(1, 6), chance.choice(first)
            recording.map(work.path, JIT * (page + 1), JIT * pages, at, pid, time)
            spaces[pid].update({page + i: None if i else names[at] for i in range(pages)})
        elif step < 0.05:
            child = chance.randrange(1, 9)
            recording.fork(child, pid, time)
            spaces[child] = dict(spaces[pid])
        elif step < 0.053:
            recording.exec(pid, time)
            spaces[pid] = {}
        else:
            recording.sample(JIT * (page + 1), time, pid, time)
            expected[spaces[pid].get(page)] += time
    chance.shuffle(recording.records)
    outputs = {profmill("merge", recording.save(), f"-j{threads}").bytes for threads in (1, 4)}
    assert len(outputs) == 1
    assert shares(write("a.lntprof", outputs.pop())) == pytest.approx(
        {name: 100 * count / expected.total() for name, count in expected.items() if name}
    )


@pytest.mark.threads
@pytest.mark.parametrize("has_late_mapping", [False, True])
def test_long_recordings(work, has_late_mapping):
    """Their samples are counted as they are first read, unless a later record changes the past."""
    recording = Recording()
    bias = recording.load(work)
    for name, pid in [("main", 1), ("fib", 2), ("other", 1), ("other", 1)]:
        recording.sample(bias + work[name], 5, pid, time=9)
    recording.records += recording.records[-4:] * 19_999
    if has_late_mapping:
        recording.fork(2, 1, time=8)
    for form, content in forms(recording):
        profmill("merge", write("a.data", content), "-o", "out", "-j3")
        assert totals("out") == {"cycles": 400_000}, form
        assert shares("out") == {
            "main": 25,
            "other": 50,
            **({"fib": 25} if has_late_mapping else {}),
        }


def test_group_reads_count_what_each_counter_grew():
    group = dict(fields=USUAL | ID | READ, read_format=1 | 4 | 8 | 16)
    recording = Recording([Event("leader", **group), Event("member", **group)])
    for time, (leader, member) in enumerate([(10, 0), (25, 3), (70, 3), (71, 9)]):
        recording.sample(64, 1000, time=time, reads=(2, time, leader, 100, 0, member, 101, 0))
    assert totals(recording.save()) == {"leader": 71, "member": 9}


def test_events_without_descriptions_go_by_their_attributes():
    kinds = [(0, 1), (1, 2), (4, 0x11), (4, 0x12)]
    recording = Recording([Event("", USUAL | ID, type=a, config=b) for a, b in kinds])
    for number in range(4):
        recording.sample(64, number + 1, event=number)
    expected = {"instructions": 1, "page-faults": 2, "unknown-4-0x11": 3, "unknown-4-0x12": 4}
    assert totals(recording.save()) == expected


def test_lost_samples_are_reported():
    recording = Recording()
    recording.sample(64)
    recording.add(2, recording.pack("QQ", 100, 41))
    result = profmill("merge", recording.save(), "-o", "out", "--report", "report.json")
    assert "a.data: perf lost 41 samples" in result.err
    assert "lost-samples" in Path("report.json").read_text()


def small(count=50):
    recording = Recording()
    for _ in range(count):
        recording.sample(64, 3)
    return recording


@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_a_recording_cut_short(form):
    whole, sample = getattr(small(), form)(), small().records[0]
    write("cut.data", whole[: whole.index(sample) + 20 * len(sample) + 13])
    write("out", "old")
    result = profmill("merge", small().save(), "cut.data", "-o", "out", status=1)
    assert "cut.data: truncated recording" in result.err and Path("out").read_text() == "old"
    assert "truncated" in profmill("lnt", "getFunctions", "cut.data", status=1).err

    result = profmill("merge", "a.data", "cut.data", "-o", "out", "--failure-mode=all")
    assert "the samples that it holds are counted" in result.err
    assert totals("out") == {"cycles": 3 * 70}
    assert totals("cut.data", "--failure-mode=warn") == {"cycles": 3 * 20}


def test_a_recording_that_perf_never_finished():
    content = bytearray(small().as_file())
    end = int.from_bytes(content[40:48], "little") + int.from_bytes(content[48:56], "little")
    content[48:56] = bytes(8)
    write("killed.data", bytes(content[:end]))
    assert "perf was killed" in profmill("merge", "killed.data", status=1).err
    assert totals("killed.data", "--failure-mode=warn") == {"cycles": 150}


def test_a_damaged_recording_adds_nothing():
    recording = small(20_000)
    recording.records.append(recording.record(9, bytes(8)))
    result = profmill(
        "merge", recording.save("bad"), small().save(), "--failure-mode=all", "-o", "o"
    )
    assert re.search(r"bad: malformed recording: .* a sample at byte \d+", result.err)
    assert totals("o") == {"cycles": 150}
    recording.records[-1] = bytes(8)
    assert "has a size of 0" in profmill("merge", recording.save(), status=1).err


def test_a_recording_without_samples_is_empty():
    recording = Recording()
    recording.exec(1, 1)
    assert "1 was empty" in profmill("merge", recording.save(), "-o", "out").err
    assert (totals("out"), lnt("getFunctions", "out")) == ({}, {})
    assert "a.data: the recording has no samples" in profmill("lnt", "upgrade", "a.data", "out").err


def test_directories_of_threads():
    recording = small()
    content = bytearray(recording.as_file(recording.records[0]))
    content[72:80] = (1 << 3 | 1 << 24).to_bytes(8, "little")  # a host, and the directory's mark
    write("threads/data", bytes(content))
    for number in range(12):
        write(f"threads/data.{number}", b"".join(recording.records))
    assert totals("threads") == {"cycles": 3 + 12 * 150}
    assert profmill("merge", "threads").bytes == profmill("lnt", "upgrade", "threads/", "-").bytes

    Path("threads/data.4").unlink()
    assert "data.4, which holds samples, is missing" in profmill("show", "threads", status=1).err
    assert totals("threads", "--failure-mode=warn") == {"cycles": 3 + 11 * 150}


def test_a_directory_with_a_copy_of_the_kernel():
    small().save("in/data")
    write("in/kcore_dir/modules", "my_fs 4096 0 - Live 0x0\n")
    profmill("merge", "in", "-o", "out")
    assert totals("out") == totals("in") == {"cycles": 150}


def test_standard_input():
    shown = profmill("show", "--json", "-", stdin=small().as_pipe()).out
    assert json.loads(shown)["totals"] == {"cycles": 150}


@pytest.mark.parametrize("seed", range(4))
def test_no_damage_crashes_it(work, seed):
    chance = random.Random(seed)
    fields = USUAL | IDENTIFIER | READ | CHAIN | RAW | BRANCHES
    recording = Recording([Event(name, fields, read_format=4) for name in "ab"])
    bias = recording.load(work)
    recording.fork(2, 1, 1)
    for number in range(4):
        main = bias + work["main"]
        recording.sample(
            main,
            pid=2,
            time=2,
            event=number % 2,
            reads=(number, 100),
            branches=[(main, main, 0)] * 2,
        )
    for form, content in forms(recording):
        for number in range(100):
            damaged = bytearray(content)
            for _ in range(chance.randrange(1, 4)):
                damaged[chance.randrange(8, len(damaged))] = chance.choice((0, 1, 8, 0x80, 0xFF))
            write(f"in/{form}-{number}", bytes(damaged[: chance.choice((None, None, number * 9))]))
    for options in ([], ["--to=fdata", "--binary-file", work.path]):
        result = profmill("merge", "in", "--failure-mode=warn", "-o", "out", *options)
        assert re.search(r"summary: merged [1-9]\d+ of 400 inputs.* were skipped", result.err)


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_samples(work):
    recording = Recording()
    bias = recording.load(work)
    start = len(recording.records)
    for address in work.code:
        recording.sample(bias + address)
    head, samples = b"".join(recording.records[:start]), b"".join(recording.records[start:])
    peaks = [
        peak_kilobytes(
            PROFMILL, "show", write("a.data", recording.as_file(head + samples * copies))
        )
        for copies in (50, 2000)
    ]
    assert peaks[1] < peaks[0] + 1500
