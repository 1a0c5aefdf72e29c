"""Options, lists of inputs, failure modes and the account of what became of each input."""

import fcntl
import json
import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.instr_files import Indexed, merge, raw_of, refusal
from support.instr_model import Record
from support.tools import BUILD, PROFMILL, ROOT, peak_kilobytes, profmill, run, saved_forms, write


def one(name, *counts):
    return write(name, raw_of([Record("f", 1, list(counts))]))


def listed(*arguments, **options):
    return profmill("merge", "--dump-input-file-list", *arguments, **options).out.splitlines()


@pytest.mark.parametrize(
    "line",
    [
        "merge -sparse -f list -o out -failure-mode=all",  # cargo-llvm-cov
        "merge -f - -sparse -o out",  # grcov
        "merge -o out -sparse=true -f weighted",  # Chromium
        "merge -j=1 -sparse d/a d/b -o out",  # OSS-Fuzz
        "merge -output out d/a d/b",  # Bazel
        "merge -output=out d/a d/b",  # CPython
        "merge -o out d",  # rustc
        "merge -o ignored --output out --num-threads 2 -j2 --instr --binary -- d/a d/b",
        "@arguments d/b",
    ],
)
def test_the_lines_of_real_callers(line):
    one("d/a", 1), one("d/b", 2)
    write("list", "d/a\nd/b\n")
    write("weighted", "3,d/a\n")
    write("arguments", "\ufeffmerge\r\n'-o' \"out\" @more")
    write("more", "d\\/a")
    done = run(BUILD / "llvm-profdata", *line.split(), stdin="d/a\nd/b\n")
    assert (Indexed("out").counts(), done.out, done.err) == ({"f": [3]}, "", "")


@pytest.mark.parametrize(
    "line, message",
    [
        ("", "No subcommand specified"),
        ("marge", "Unknown command 'marge'"),
        ("merge", "no input files specified"),
        ("merge a --spars", "Did you mean '--sparse'?"),
        ("merge a -o", "requires a value"),
        ("merge a --sparse=maybe", "neither true nor false"),
        ("merge a -j=many", "not a whole number"),
        ("merge a --failure-mode=some", "not one of any|all|warn"),
        ("merge a --max-skipped=120%", "percentage"),
        ("merge --weighted-input=0,a", "input weight must be a positive integer"),
        ("merge --weighted-input=a", "input weight must be a positive integer"),
        ("merge a missing --failure-mode=warn", "missing: No such file or directory"),
        ("merge a -o no/folder", "no/folder: No such file or directory"),
        ("merge a -o x --report x", "both"),
        ("merge /dev/zero", "it is a device"),
        ("merge @loop", "nested"),
    ],
)
def test_usage_errors(line, message):
    one("a", 1)
    write("loop", "@loop")
    done = profmill(*line.split(), status=1)
    assert message in done.err and done.out == ""


def test_help_and_version():
    assert "merge" in profmill("--help").out
    assert "--failure-mode=any|all|warn" in profmill("merge", "-help").out
    assert "--all-functions" in profmill("show", "-h").out
    assert "LLVM version" in profmill("--version").out


def test_order_of_the_expanded_list():
    for name in ("d/a/z", "d/a.x", "d/B", "d/.hidden", "e", "f", "g"):
        write(name, "")
    os.symlink("..", "d/a/loop")
    assert listed("-f", write("list", "# comment\n 7,g\n"), "--weighted-input=2,f", "e", "d") == [
        *("1,e", "1,d/.hidden", "1,d/B", "1,d/a.x", "1,d/a/z", "2,f", "7,g")
    ]


LIST = "a,b\n2,é c\n1,2\n"


@pytest.mark.parametrize("text", [*saved_forms(LIST).values(), LIST.replace("\n", "\0")])
def test_lists_as_people_save_them(text):
    for name in ("a,b", "é c", "1,2"):
        write(name, "")
    assert listed("-f", "-", stdin=text) == ["1,a,b", "2,é c", "1,1,2"]


def test_a_utf16_list_is_named():
    assert "list: the text is encoded as UTF-16" in refusal(
        "-f", write("list", "a".encode("utf-16"))
    )


def test_pipes_are_read():
    raw = one("a", 5).read_bytes()
    run("bash", "-c", f"'{PROFMILL}' merge <(cat a) - -o out", stdin=raw)
    assert Indexed("out").counts() == {"f": [10]}


def test_what_a_walk_passes_over_is_said():
    one("d/a", 1)
    os.mkfifo("d/fifo")
    os.symlink("gone", "d/link")
    err = merge("d").err
    assert "d/fifo: passed over" in err and "d/link: passed over" in err


def test_an_empty_directory_beside_other_inputs_is_named():
    one("shard1/a", 1)
    os.mkdir("shard2")
    err = merge("shard1", "shard2").err
    assert "shard2: passed over" in err and "shard1" not in err


def test_an_old_output_among_the_inputs():
    one("d/a", 101), one("d/b", 101)
    line = ["merge", "d", "-o", "d/all.profdata", "--report=d/report.json"]
    profmill(*line)
    err = profmill(*line, status=1).err
    assert "name it as an input" in err and "remove it" in err
    assert Indexed("d/all.profdata").counts() == {"f": [202]}
    profmill(*line, "./d/all.profdata")
    assert Indexed("d/all.profdata").counts() == {"f": [404]}


@pytest.mark.parametrize(
    "options, good, status",
    [
        ("", 3, 1),
        ("--failure-mode=all", 3, 0),
        ("--failure-mode=all", 0, 1),
        ("--failure-mode=warn", 0, 0),
        ("--failure-mode=all --max-skipped=2", 3, 0),
        ("--failure-mode=all --max-skipped=1", 3, 1),
        ("--failure-mode=warn --max-skipped=40%", 3, 0),
        ("--failure-mode=warn --max-skipped=39.5%", 3, 1),
        ("--failure-mode=warn --max-skipped=0 --max-skipped=40%", 3, 0),
        ("--failure-mode=warn --max-skipped=0% --max-skipped=2", 3, 0),
    ],
)
def test_failure_modes(options, good, status):
    paths = [one("good", 1)] * good + [write("bad", b"\0\1\2")] * 2
    write("out", "old")
    lines = profmill("merge", *paths, "-o", "out", *options.split(), status=status).err.splitlines()
    assert all(line.startswith("warning: bad: unrecognized") for line in lines[:2])
    assert lines[-1].startswith("summary: ")
    if status:
        assert Path("out").read_text() == "old"
    else:
        assert Indexed("out").counts() == ({"f": [good]} if good else {})


def test_a_list_of_the_inputs_is_no_merge():
    done = profmill("merge", one("a", 1), "--dump-input-file-list")
    assert (done.out, done.err) == ("1,a\n", "")


@pytest.mark.parametrize(
    "line, warning",
    [
        ("merge d --max-skipped=1", "without --failure-mode"),
        ("merge d --write-prev-version --indexed-version=12", "with --indexed-version"),
        ("collect --once d --write-prev-version --text", "on text"),
    ],
)
def test_idle_options_are_named(line, warning):
    one("d/a", 1)
    assert f"has no effect {warning}" in profmill(*line.split(), "-o", "out").err


def test_empty_inputs_are_counted():
    merged = merge(one("a", 1), write("killed", ""), write("comment", "# nothing\n"))
    assert merged.err == "summary: merged 1 of 3 inputs; 2 were empty\n"


@pytest.mark.parametrize("mode, status", [("all", 0), ("any", 1)])
def test_report(mode, status):
    odd = 'a "b"\n\x1b.profraw'
    paths = [one(odd, 1), one("later", 4, 5), write("empty", ""), write("bad", "f\n1\nx\n")]
    options = ["-o", "out", "--report=report.json", f"--failure-mode={mode}"]
    done = profmill("merge", *paths[:3], "--weighted-input=3,bad", *options, status=status)
    assert "\x1b" not in done.err
    report = json.loads(Path("report.json").read_text())
    assert (report["ok"], report["kind"]) == (not status, "instrumentation")
    assert report["totals"] == dict(
        inputs=4, unread=0, merged=2, empty=1, skipped=1, counts_left_out=0 if status else 9
    )
    first, _, empty, bad = report["inputs"]
    size = paths[0].stat().st_size
    assert first == dict(path=odd, status="merged", weight=1, bytes=size, format="raw", version=10)
    assert (empty["status"], bad["status"], bad["weight"]) == ("empty", "skipped", 3)
    assert "killed" in empty["reason"] and "line 3" in bad["reason"]
    if status:
        assert report["error"] == "no profile can be merged"
    else:
        assert report["output"] == {"path": "out", "format": "indexed", "version": 12}
        assert [(one["input"], one["function"]) for one in report["notices"]] == [("later", "f")]


@pytest.mark.threads
def test_many_files_with_few_descriptors():
    content = one("a", 1).read_bytes()
    for number in range(2000):
        write(f"d/{number % 7}/{number}", content)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert merge("d", "-j=200", preexec_fn=limit).counts() == {"f": [2000]}


@pytest.mark.unsanitized
def test_memory_does_not_follow_the_number_of_inputs():
    path = write("raw", raw_of([Record(f"f{n}", 1, [n] * 200) for n in range(5000)]))
    peaks = [peak_kilobytes(PROFMILL, "merge", "-j=1", "-o=out", *[path] * n) for n in (2, 40)]
    assert peaks[1] < 1.1 * peaks[0]


def test_progress_is_shown_on_a_terminal_and_cleared():
    # The merge waits for this lease to be given up, which makes it a long one.
    paths = [one(name, 1) for name in "abc"]
    ours, theirs = pty.openpty()
    old_handler = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with open("b", "r+b") as leased:
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        child = subprocess.Popen([PROFMILL, "merge", *paths, "-o", "out"], stderr=theirs)
        while fcntl.fcntl(leased, fcntl.F_GETLEASE) == fcntl.F_WRLCK and child.poll() is None:
            time.sleep(0.01)
        time.sleep(0.6)
    signal.signal(signal.SIGIO, old_handler)
    assert child.wait() == 0
    shown = os.read(ours, 1000).decode()
    assert "merging: 2 of 3 inputs" in shown and shown.endswith("\r\x1b[K")


def test_the_example_merges_silently():
    merged = merge(ROOT / "examples" / "wordcount" / "runs")
    assert (merged.counts()["main"][0], merged.err) == (3, "")
