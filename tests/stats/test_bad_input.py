"""A bad file is named, adds nothing and follows the failure mode."""

import json
import os
import random
from pathlib import Path

import pytest
from support.stats_model import count, exact, llvm_text, write_stats
from support.tools import profmill, write

GOOD = {"a.N": 1}


def after_a_good_member(value):
    return llvm_text([("a.N", 100), ("b.N", value)])


BAD = {
    "no bytes": ("", "the file has no bytes"),
    "blank": (" \n", "it has no JSON object"),
    "cut short": (after_a_good_member(12345)[:-5], "line 3: the JSON is cut short"),
    "second cut short": (llvm_text(GOOD) + '{\n\t"b', "line 5: the JSON is cut short"),
    "string": (after_a_good_member('"7"'), 'line 3: the value of "b.N" is not a number'),
    "boolean": (after_a_good_member("true"), "is not a number"),
    "nested": (after_a_good_member("[" * 100000), "is not a number"),
    "nan": (after_a_good_member("nan"), "line 3: not JSON"),
    "leading zero": (after_a_good_member("007"), "line 3: not JSON"),
    "huge": (after_a_good_member("1e24"), "beyond the limit"),
    "last comma": (after_a_good_member("1,"), "line 4: not JSON"),
    "list": ("[1]", "line 1: it is not a JSON object"),
    "trailing text": (llvm_text(GOOD) + "oops\n", "line 4: not JSON"),
    "trailing quote": (llvm_text(GOOD) + '"oops', "line 4: not JSON"),
    "bare quote": ('{"a\\"b": 1}\n' + llvm_text({'a"b': 1}), "line 3: not JSON"),
    "late": (llvm_text(GOOD) * 50000 + after_a_good_member("x"), "line 150003: not JSON"),
    "table": ("===------===\n  ... Statistics Collected ...\n 3 isel - N\n", "add -stats-json"),
    "utf-16": (llvm_text(GOOD).encode("utf-16"), "UTF-16"),
    "object file": (b"\x7fELF\2\1\1\0", "it is an ELF file"),
}


def check_failure_modes(reason, path="b/bad.stats"):
    write_stats("b/good.stats", GOOD)
    write("out", "old")
    failed = profmill("stats", "b", "-o", "out", "--report=report", status=1)
    assert f"{path}" in failed.err and reason in failed.err
    assert Path("out").read_text() == "old"
    assert json.loads(Path("report").read_text())["totals"]["skipped"] == 1
    for mode in ("all", "warn"):
        lenient = profmill("stats", "b", "--failure-mode", mode, "-j2")
        assert exact(lenient.out) == GOOD and reason in lenient.err
    profmill("stats", "b", "--failure-mode=warn", "--max-skipped=0", status=1)


@pytest.mark.threads
@pytest.mark.parametrize("name", BAD)
def test_malformed(name):
    content, reason = BAD[name]
    write("b/bad.stats", content)
    check_failure_modes(reason)


def test_broken_link():
    os.mkdir("b")
    os.symlink("gone", "b/bad.stats")
    check_failure_modes("No such file")


def test_a_named_pipe_is_not_waited_for():
    os.mkdir("b")
    os.mkfifo("b/bad.stats")
    check_failure_modes("not a regular file")


def test_a_folder_that_cannot_be_opened():
    """One whose path is too long stops even root."""
    os.mkdir("b")
    folder = os.open("b", os.O_RDONLY)
    for _ in range(17):
        os.mkdir("d" * 250, dir_fd=folder)
        folder, outer = os.open("d" * 250, os.O_RDONLY, dir_fd=folder), folder
        os.close(outer)
    os.close(folder)
    check_failure_modes("File name too long", "b/ddd")


def test_an_object_without_keys_is_empty():
    write_stats("b/link.stats", {})
    done = profmill("stats", "b")
    assert exact(done.out) == {} and "1 was empty" in done.err


def test_a_weight_beyond_the_limit():
    write_stats("a.stats", {"k": 2**64 - 1})
    assert "limit" in profmill("merge", f"--weighted-input={2**64 - 1},a.stats", status=1).err


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "no folder or file"),
        ("absent", "absent: No such file"),
        ("empty", "found no .stats files"),
        ("b --per-test", "found no .test files"),
        ("b/a.stats --per-test", "not a folder"),
        ("b empty --per-test", "one build folder"),
        ("b --into r.json", "--into needs --per-test"),
        ("b --per-test --into r.json --format=csv", "only JSON"),
        ("b --topn=3", "--topn needs --top"),
        ("b --top=k --key=k", "does not go with"),
        ("b --key=(", "not a regular expression"),
    ],
)
def test_usage(arguments, message):
    write_stats("b/a.stats", GOOD)
    os.mkdir("empty")
    assert message in profmill("stats", *arguments.split(), status=1).err


def is_flat_json(text):
    try:
        members = json.loads(text, object_pairs_hook=list)
    except ValueError:
        return False
    return all(type(value) in (int, float) and abs(value) < 1e24 for _, value in members)


def test_damage_is_judged_as_python_judges_it():
    """The fast reader must take nothing that is not JSON."""
    rng = random.Random(1)
    clean = llvm_text({"pass.NumThings": 1203, "time.a.wall": 0.00125, "b": 0, "time.c": 0.0})
    texts = [clean[:length] for length in range(len(clean))]
    for _ in range(2500):
        place = rng.randrange(len(clean))
        new = rng.choice(["", *'019 \t\r\n",:.eE+-/\\x'])
        texts.append(clean[:place] + new + clean[place + rng.randrange(2) :])
    paths = [write(f"b/{number}.stats", text) for number, text in enumerate(texts)]
    done = profmill("stats", "b", "--failure-mode=warn", "--report=report")
    inputs = json.loads(Path("report").read_text())["inputs"]
    good = {str(path) for path, text in zip(paths, texts) if is_flat_json(text)}
    assert {entry["path"] for entry in inputs if entry["status"] == "merged"} == good
    assert exact(done.out) == count(good)
