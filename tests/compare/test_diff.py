"""The figures of a diff against an independent count, its formats, and its gates."""

import csv
import gzip
import io
import json
import os
import pty
import random
import subprocess

import pytest
from support.instr_model import Record, random_program, random_run, text_of
from support.perfdata import Event, Recording, build
from support.releases import diff
from support.sample_model import STYLES, Program
from support.stats_model import write_stats
from support.tools import PROFMILL, profmill, saved_forms, shared_samples, write


def instr(path, **functions):
    """Each function is a list of counts, whose length stands for its hash."""
    records = [Record(name, len(counts), counts) for name, counts in functions.items()]
    return write(path, text_of(records, "ir"))


@pytest.fixture
def pair():
    return (
        instr("old", hot=[50, 10], edited=[30], gone=[10], idle=[0]),
        instr("new", hot=[10, 10], edited=[5, 5], fresh=[20], idle=[0]),
    )


def statuses(*arguments):
    return {one["name"]: one["status"] for one in diff(*arguments)["functions"]}


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **variables}
    subprocess.run([PROFMILL, *arguments], stdout=theirs, stderr=theirs, env=environment)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    return text


def test_text(pair):
    assert profmill("diff", *pair, "--topn=3").out.splitlines() == [
        "Old:     old (instrumentation): 100 counts in 3 functions",
        "New:     new (instrumentation): 50 counts in 3 functions (total -50.00%)",
        "Overlap: 30.00% by counter, 60.00% by function",
        "",
        "Changes in share, in percentage points",
        "  change  old share  new share  old  new  function",
        "  +40.00                40.00%    0   20  fresh (new)",
        "  -20.00     60.00%     40.00%   60   20  hot",
        "  -10.00     10.00%              10    0  gone (vanished)",
        "  ... and 1 more",
        "",
        "New: 1 function, with 40.00% of the new total",
        "  change  old share  new share  old  new  function",
        "  +40.00                40.00%    0   20  fresh",
        "",
        "Vanished: 1 function, with 10.00% of the old total",
        "  change  old share  new share  old  new  function",
        "  -10.00     10.00%              10    0  gone",
        "",
        "Stale: 1 function, with 30.00% of the old total and 20.00% of the new",
        "  change  old share  new share  old  new  function",
        "  -10.00     30.00%     20.00%   30   10  edited",
    ]


def test_csv_and_markdown(pair):
    assert profmill("diff", *pair, "--format=csv", "--function=hot").out.splitlines() == [
        "name,detail,status,old,new,old_share,new_share,change",
        "hot,,kept,60,20,60,40,-20",
        "hot,counter 0,kept,50,10,50,20,-30",
        "hot,counter 1,kept,10,10,10,20,10",
    ]
    markdown = profmill("diff", *pair, "--format=md").out
    assert "|--:|:--|\n| +40.00 |  | 40.00% | 0 | 20 | `fresh` (new) |\n" in markdown


def test_colour_only_on_a_terminal(pair):
    assert "\33[31m  +40.00" in on_a_terminal("diff", *pair)
    assert "\33" not in on_a_terminal("diff", *pair, NO_COLOR="1") + profmill("diff", *pair).out
    assert "\33" not in on_a_terminal("diff", *pair, "--format=md")
    assert "name its file with -o" in on_a_terminal("report", *pair)


def test_names_stay_text():
    names = ["=cmd()", "+1", "@sum", 'a,"b"', "x|`y`", "\33[2J", "a\\|b", "two\nlines"]
    write("old", json.dumps({name: 10 + i for i, name in enumerate(names)}))
    write("new", json.dumps({name: 10 + i * i for i, name in enumerate(names)}))
    assert set(statuses("old", "new")) == set(names)
    rows = csv.DictReader(io.StringIO(profmill("diff", "old", "new", "--format=csv").out))
    assert {row["name"] for row in rows} == {"'=cmd()", "'+1", "'@sum", *names[3:]}
    text, markdown = (profmill("diff", "old", "new", f"--format={f}").out for f in ("text", "md"))
    assert "\\x1b[2J" in text and "two\\x0alines" in text
    assert "| `` x\\|`y` `` |" in markdown and "| `a\\x5c\\|b` |" in markdown


@pytest.mark.parametrize(
    "gate, value", [("min-overlap", 30), ("max-stale", 30), ("max-total-drop", 50)]
)
def test_gates(pair, gate, value):
    assert profmill("diff", *pair, f"--{gate}={value}%").err == ""
    limit = value + (0.001 if gate.startswith("min") else -0.001)
    failed = profmill("diff", *pair, f"--{gate}", limit, "--format=json", "-o", "out", status=1)
    assert failed.err.startswith(f"--{gate} {limit} failed: ")
    assert failed.err.endswith(f" {value}%\n")
    assert json.load(open("out"))["gates"] == [
        {"gate": gate, "limit": limit, "value": pytest.approx(value), "holds": False}
    ]


def test_gates_see_all_functions_and_growth_is_no_drop(pair):
    profmill("diff", *pair, "--function=hot", "--topn=1", "--max-stale=0", status=1)
    profmill("diff", *reversed(pair), "--max-total-drop=0")
    instr("idle", hot=[0, 0])
    failed = profmill("diff", "old", "idle", "--max-total-drop=99", "--min-overlap=1", status=1)
    assert len(failed.err.splitlines()) == 2


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("old", "two profiles"),
        ("old missing", "missing"),
        ("old empty", "empty: empty"),
        ("old folder", "folder"),
        ("old junk", "junk: unrecognized"),
        ("old cut", "cut: "),
        ("old new --bogus", "bogus"),
        ("old new --min-overlap=101", "101"),
        ("old new --min-overlap=nan", "nan"),
        ("old new --function=nothing", "'nothing'"),
        ("old new --metric=cycles", "no metric 'cycles', only 'counts'"),
        ("old new --event=cycles", "--event does not apply to instrumentation"),
        ("old new @folder", "Is a directory"),
        ("old new -o new", "would replace an input"),
        ("old new -o /dev/full", "/dev/full"),
        ("old stats", "can be matched"),
        ("stats stats --max-stale=5", "hashes"),
        ("old sample --max-total-drop=5", "count the same thing"),
    ],
)
def test_errors(pair, arguments, message):
    write("empty", ""), write("junk", b"\1\2\3\0" * 9), write_stats("stats", {"a": 1})
    write("cut", profmill("merge", "new").bytes[:-40]), write("sample", "hot:5:1\n 1: 5\n")
    os.mkdir("folder")
    result = profmill("diff", *arguments.split(), status=2)
    assert message in result.err and result.out == ""


def test_pipes_and_compressed_files(pair):
    expected = diff(*pair)["functions"]
    indexed = profmill("merge", "new").bytes
    assert diff("old", "-", stdin=indexed)["functions"] == expected
    assert diff("old", write("packed", gzip.compress(indexed)))["functions"] == expected
    for text in saved_forms(pair[1].read_text()).values():
        assert diff("old", write("saved", text))["functions"] == expected


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(3))
def test_against_a_count(seed):
    rng = random.Random(seed)
    program = random_program(rng, 3000)
    runs = [random_run(rng, program), random_run(rng, program)]
    runs[1] = [Record(r.name, r.hash + (rng.random() < 0.1), r.counts) for r in runs[1]]
    for name, records in zip(("old", "new"), runs):
        profmill("merge", write("text", text_of(records, "ir")), "-o", name)
    totals = [sum(sum(record.counts) for record in records) for records in runs]
    expected, overlap = {}, 0
    for a, b in zip(*runs):
        sums = sum(a.counts), sum(b.counts)
        status = "new" if not sums[0] else "vanished" if not sums[1] else "kept"
        if any(sums):
            expected[a.name] = (*sums, status if a.hash == b.hash else "stale")
        if a.hash == b.hash:
            overlap += sum(min(x / totals[0], y / totals[1]) for x, y in zip(a.counts, b.counts))

    result = diff("old", "new", "-j1")
    assert result == diff("old", "new", "-j4")
    functions = result["functions"]
    assert {f["symbol"]: (f["old"], f["new"], f["status"]) for f in functions} == expected
    assert [result[side]["total"] for side in ("old", "new")] == totals
    assert result["overlap"] == pytest.approx(100 * overlap, abs=1e-5)
    changes = [abs(one["change"]) for one in functions]
    assert changes == sorted(changes, reverse=True)
    stale = sum(old for old, _, status in expected.values() if status == "stale")
    assert result["by_status"]["stale"]["old_share"] == pytest.approx(100 * stale / totals[0])
    pages = [profmill("report", "old", "new", threads).bytes for threads in ("-j1", "-j4")]
    assert pages[0] == pages[1]


@pytest.mark.threads
@pytest.mark.parametrize("style", STYLES)
def test_details_of_samples_join_up(style):
    """Each side's details are the same whatever they are compared with."""
    first, second = Program(1, style).files(2)

    def side_of(side, *paths):
        functions = diff(*paths, "--function=", "-j3")["functions"]
        return {
            one["name"]: [(d["depth"], d["label"], d[side]) for d in one["details"] if d[side]]
            for one in functions
            if one[side]
        }

    assert side_of("old", first, second) == side_of("old", first, first) != {}
    assert side_of("new", first, second) == side_of("new", second, second)
    for one in diff(first, second, "--function=")["functions"]:
        lines = [d["label"] for d in one["details"] if d["type"] == "line" and not d["depth"]]
        assert len(lines) == len(set(lines))
    profmill("merge", first, "-o", "binary")
    assert diff(first, "binary")["overlap"] == 100


def test_functions_of_one_name_go_by_hash():
    write("old", text_of([Record("f", 1, [10]), Record("f", 2, [70]), Record("f", 3, [20])]))
    write("new", text_of([Record("f", 3, [90]), Record("f", 4, [10])]))
    found = {(one["old"], one["new"], one["status"]) for one in diff("old", "new")["functions"]}
    assert found == {(20, 90, "kept"), (70, 10, "stale"), (10, 0, "vanished")}


def test_sizes_and_vtables():
    sites = {1: [[(8, 3)]], 2: [[("_ZTV4Base", 4)]]}
    write("in", text_of([Record("f", 1, [9], sites=sites)], "ir"))
    (function,) = diff("in", "in", "--function=f")["functions"]
    assert [(one["label"], one["new"]) for one in function["details"][1:]] == [
        ("memory operation 0", 3),
        ("size 8", 3),
        ("vtable load 0", 4),
        ("vtable for Base", 4),
    ]


def test_context_sensitive_counts_are_a_metric():
    for name, count in (("old", 7), ("new", 21)):
        write(name, text_of([Record("f", 1, [10]), Record("f", 1 << 60, [count])], "csir"))
    assert diff("old", "new")["total_change"] == 0
    assert diff("old", "new", "--metric=cs-counts")["total_change"] == 200
    assert "Metrics: counts, cs-counts" in profmill("diff", "old", "new").out


def test_totals_beyond_64_bits():
    instr("big", f=[2**63], g=[2**63], h=[2**63])
    assert diff("big", "big")["old"]["total"] == 3 * 2**63


def test_lto_suffixes_do_not_make_a_function_new():
    write("old", "1 f.llvm.11/1 0 1 f.llvm.11/1 8 0 5\n1 g/1 0 1 g/1 8 0 5\n")
    write("new", "1 f.llvm.22/1 0 1 f.llvm.22/1 8 0 5\n1 g/2 0 1 g/2 8 0 5\n")
    assert statuses("old", "new") == {"f.llvm.11/1": "kept", "g/1": "vanished", "g/2": "new"}
    assert diff("old", "new")["overlap"] == 50


def test_recordings():
    program = build("-g")
    helper, namesake = (address for address, _ in program.symbols["helper"])

    def record(path, events, *samples):
        recording = Recording([Event(name, fields=Event.fields | 1 << 16) for name in events])
        bias = recording.load(program)
        for event, address, period in samples:
            recording.sample(bias + address, period, event=event)
        return recording.save(path)

    record("both", ["cycles", "misses"], (0, helper, 900), (0, namesake, 1), (1, helper, 7))
    record("one", ["cycles", "misses"], (0, helper, 500), (1, program["fib"], 14))
    # However cold a function is, and although only one side needs to tell the two apart:
    assert statuses("both", "one") == {"helper [work.c]": "kept", "helper [other.c]": "vanished"}
    assert diff("both", "one", "--metric=misses")["total_change"] == 100
    record("misses", ["misses"], (0, helper, 5))
    assert "--metric picks" in profmill("diff", "both", "misses", status=2).err
    record("clock", ["cpu-clock"], (0, helper, 5))
    result = diff("one", "clock")
    assert (result["overlap"], result["total_change"]) == (100, None)


def test_statistics():
    write_stats("old", {"gvn.loads": 30, "licm.hoisted": 70, "time.gvn": 0.25, "odd": -1})
    write_stats("new", {"gvn.loads": 60, "licm.hoisted": 60, "time.gvn": 1.5})
    result = profmill("diff", "old", "new")
    assert "  +20.00     30.00%     50.00%   30   60  gvn.loads\n" in result.out
    assert "old: left out 1 value" in result.err
    (timer,) = diff("old", "new", "--metric=seconds")["functions"]
    assert (timer["name"], timer["old"], timer["new"]) == ("time.gvn", 0.25, 1.5)
    write_stats("timers", {"time.gvn": 1.5})
    assert diff("timers", "timers")["new"]["metric"] == "seconds"


def test_statistics_go_by_test():
    for path, spills in (("old", 10), ("new", 50)):
        tests = [
            {"name": "suite :: a.test", "code": "PASS", "metrics": {"spills": 10, "hash": "x"}},
            {"name": "suite :: b.test", "code": "PASS", "metrics": {"spills": spills, "size": 80}},
        ]
        write(path, json.dumps({"__version__": [22, 0, 0], "elapsed": 1.5, "tests": tests}))
    assert list(statuses("old", "new")) == ["b.test: spills", "b.test: size", "a.test: spills"]


@pytest.mark.parametrize(
    "path",
    shared_samples("llvm/autofdo/*", "llvm/bolt-*/*", "llvm/indexed/*", "perf/lnt/*.lntprof"),
)
def test_public_profiles_equal_themselves(path):
    result = diff(path, path, "--function=")
    assert result["overlap"] == 100 and not any(one["change"] for one in result["functions"])
    assert b"</script>" in profmill("report", path).bytes
