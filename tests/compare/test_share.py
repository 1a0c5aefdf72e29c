"""merge --share."""

import json
import random
from collections import Counter

import pytest
from support.instr_model import Record, text_of
from support.releases import SORTS, diff
from support.tools import profdata, profmill, write


def lone(name, *counts):
    """A profile of one function, named as its file is."""
    return write(name, text_of([Record(name, 1, list(counts))], "ir"))


def shares(*arguments):
    profmill("merge", *arguments, "-o", "out")
    return {one["name"]: one["new_share"] for one in diff("out", "out")["functions"]}


@pytest.mark.parametrize("seed", range(8))
def test_each_input_gets_its_share(seed):
    rng = random.Random(seed)
    wanted = {f"f{number}": rng.randint(1, 60) for number in range(rng.randint(2, 6))}
    options = []
    for name, share in wanted.items():
        options += ["--share", f"{share},{lone(name, rng.getrandbits(rng.randint(8, 40)), 1, 0)}"]
    scale = 100 / sum(wanted.values())
    assert shares(*options) == pytest.approx({n: x * scale for n, x in wanted.items()}, rel=2e-4)
    shown = profdata("show", "--all-functions", "--counts", "out").out
    assert shown.count(", 0]") == len(wanted) and ", 0, 0]" not in shown


def test_weights_are_small_and_in_the_ledger():
    lone("a", 1000), lone("b", 10), lone("c", 5000)
    options = ("--share=60,a", "--share=20%,b", "--share=20,c", "--report=report", "-o", "out")
    assert profmill("merge", *options).err == ""
    assert [one["weight"] for one in json.load(open("report"))["inputs"]] == [15, 500, 1]


def test_shares_that_are_no_hundred_are_ratios():
    result = profmill("merge", f"--share=60,{lone('a', 7)}", f"--share=20,{lone('b', 7)}", "--text")
    assert "add up to 80" in result.err and "a gets 75%" in result.err


def test_a_directory_is_one_share():
    for number in range(3):
        write(f"runs/{number}", text_of([Record("short", 1, [number + 1])], "ir"))
    write("runs/cut", ":ir\nshort\n1\n")
    options = ("--share=50,runs", f"--share=50,{lone('long', 10**9)}")
    assert "runs/cut" in profmill("merge", *options, "-o", "out", status=1).err
    assert shares(*options, "--failure-mode=all") == pytest.approx({"short": 50, "long": 50})


def test_huge_totals():
    options = (f"--share=50,{lone('a', 2**56 + 2**49)}", f"--share=50,{lone('b', 2**56 + 2**48)}")
    assert shares(*options) == pytest.approx({"a": 50, "b": 50}, rel=1e-2)
    options = (f"--share=1,{lone('a', 2**62)}", f"--share=99,{lone('b', 1)}")
    assert "2^63" in profmill("merge", *options, "-o", "out", status=1).err


@pytest.mark.parametrize(
    "form", ["{0}\n1\n1\n{1}\n", "{0}:{1}:0\n 1: {1}\n"], ids=["instr", "sample"]
)
def test_only_what_a_filter_keeps_counts(form):
    write("a", form.format("a", 10) + form.format("noise", 990)), write("b", form.format("b", 30))
    assert shares("--share=50,a", "--share=50,b", "--no-function=noise") == {"a": 50, "b": 50}


def test_a_filter_sees_the_new_names():
    lone("a", 10), write("b", text_of([Record("b", 1, [30]), Record("x", 1, [990])], "ir"))
    options = ("--no-function=noise", "-r", write("names", "x noise\n"))
    assert shares("--share=50,a", "--share=50,b", *options) == {"a": 50, "b": 50}


def test_supplementing_does_not_move_the_weights():
    write("a", text_of([Record("hot", 1, [10**7]), Record("cold", 1, [1] * 10)], "ir"))
    lone("b", 10**7 + 10), write("samples", "cold:500:1\n 1: 500\n")
    options = ("--supplement-instr-with-sample=samples", "--report=report", "-o", "out")
    profmill("merge", "--share=50,a", "--share=50,b", *options)
    assert [one["weight"] for one in json.load(open("report"))["inputs"]] == [1, 1]


def test_a_pipe():
    lone("a", 5)
    result = profmill(
        "merge", "--share=50,a", "--share=50,-", "--to=folded", stdin=":ir\nb\n1\n1\n1\n"
    )
    assert result.out == "a 5\nb 5\n"


def check_mix(one, other, mixed):
    """Each function has 30% of its share in one profile and 70% of that in the other."""
    sides = {f["name"]: f for f in diff(one, other)["functions"] if f["status"] == "kept"}
    found = Counter()
    for function in diff(mixed, mixed)["functions"]:  # each recorded binary has its own
        found[function["name"].split(" #")[0]] += function["new_share"]
    hot = [name for name, f in sides.items() if f["old_share"] > 5]
    assert len(hot) > 1
    for name in hot:
        expected = 0.3 * sides[name]["old_share"] + 0.7 * sides[name]["new_share"]
        assert found[name] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("sort", [sort for sort in SORTS if sort != "yaml"])
def test_real_profiles(old, new, sort):
    one, other = getattr(old, sort)(), getattr(new, sort)()
    profmill("merge", f"--share=30,{one}", f"--share=70,{other}", "-o", "mixed")
    check_mix(one, other, "mixed")


def test_recordings_that_are_converted(new):
    options = ("--to=fdata", "--binary-file", new.program().path, "--report=report")
    profmill("merge", f"--share=25,{new.recording()}", f"--share=75,{new.recording()}", *options)
    assert [one["weight"] for one in json.load(open("report"))["inputs"]] == [1, 3]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--share=50,a a", "every input needs a share"),
        ("--share=50,a --share=50,idle", "idle: it has no counts"),
        ("--share=50,a --share=50,missing", "missing"),
        ("--share=50,a --share=50,sample", "sample: "),
        ("--share=0,a", "above 0"),
        ("--share=nan,a", "above 0"),
        ("--share=a", "a comma"),
        ("--metric=counts a", "--metric is for"),
    ],
)
def test_errors(tmp_path, arguments, message):
    lone("a", 5), lone("idle", 0), write("sample", "f:5:1\n 1: 5\n")
    assert message in profmill("merge", *arguments.split(), "-o", "out", status=1).err
    assert not (tmp_path / "out").exists()
