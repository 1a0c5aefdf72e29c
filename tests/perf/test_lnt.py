"""LNT's formats and commands, adding profiles, and show."""

import bz2
import itertools
import json
import os
import pickle
import random
import zlib
from pathlib import Path

import pytest
from support.perfdata import Event, Recording, build, lnt, shares
from support.tools import profmill, shared_samples, write


def v1(name, value, protocol=4):
    return write(name, zlib.compress(pickle.dumps(value, protocol)))


def printed(*arguments):
    return profmill("lnt", *arguments).out


@pytest.mark.parametrize("path", shared_samples("perf/recorded/*.lntprof"))
def test_what_lnt_wrote_and_printed(path):
    assert printed("getVersion", path) == "2\n"
    for command in ("getTopLevelCounters", "getFunctions"):
        assert printed(command, path) == path.with_suffix(f".{command}.json").read_text()
    code = "".join(printed("getCodeForFunction", path, name) for name in lnt("getFunctions", path))
    assert code == path.with_suffix(".getCodeForFunction.jsonl").read_text()
    assert profmill("lnt", "upgrade", path, "-").bytes == path.read_bytes()
    assert profmill("merge", path).bytes == path.read_bytes()


@pytest.mark.parametrize("path", shared_samples("perf/lnt/test.lntprof"))
def test_a_pickle_of_python_2(path):
    assert lnt("getTopLevelCounters", path) == {"cycles": 12345.0, "branch-misses": 200.0}
    assert lnt("getCodeForFunction", path, "fn1")[1][1:] == [0x100004, "sub r1, r0, r0"]


def made_up(chance):
    events = chance.sample(["cycles", "b", "é\U0001f600", "a\\b"], 3)

    def counters(names):
        return {name: chance.random() * 10.0 ** chance.randrange(-9, 3) for name in names}

    functions = {}
    for name in chance.sample(["main", "f(int)", 'q"\t\\\x7f', "日本", "z"], 4):
        own = chance.sample(events, 2)
        addresses = sorted(chance.randrange(1 << chance.choice((7, 15, 31, 64))) for _ in range(30))
        rows = [[counters(own[: chance.randrange(3)]), at, f"\tadd {at % 5}"] for at in addresses]
        functions[name] = {"counters": counters(own), "data": rows}
    totals = dict(zip(events, (chance.randrange(1 << 64), 1e15 * chance.randrange(1, 999), 77.5)))
    return {"counters": totals, "functions": functions}


@pytest.mark.parametrize("protocol", range(6))
def test_version_1_prints_as_python_does_and_upgrades(protocol):
    profile = made_up(random.Random(protocol))
    v1("a", profile, protocol)
    listed = {n: dict(counters=f["counters"], length=30) for n, f in profile["functions"].items()}
    assert printed("getVersion", "a") == "1\n"
    assert printed("getTopLevelCounters", "a") == json.dumps(profile["counters"]) + "\n"
    assert printed("getFunctions", "a") == json.dumps(listed) + "\n"
    assert printed("getFunctions", "--sortkeys", "a") == json.dumps(listed, sort_keys=True) + "\n"

    assert printed("upgrade", "a", "b") == ""
    assert lnt("getTopLevelCounters", "b") == {n: int(x) for n, x in profile["counters"].items()}
    for name, function in profile["functions"].items():
        assert printed("getCodeForFunction", "a", name) == json.dumps(function["data"]) + "\n"
        zeros = dict.fromkeys(function["counters"], 0)
        expected = [[pytest.approx(zeros | row[0]), *row[1:]] for row in function["data"]]
        assert lnt("getCodeForFunction", "b", name) == expected


def test_a_long_section_is_several_streams_that_python_reads_as_one():
    rows = [[{"cycles": 0.0}, at, f"\tadd ${at:#x},%rax"] for at in range(20_000)]
    function = {"counters": {"cycles": 100.0}, "data": rows}
    v1("a", {"counters": {"cycles": 1}, "functions": {"f": function}})
    packed = profmill("merge", "a", "-j3").bytes
    assert packed == profmill("merge", "a", "-j1").bytes
    assert lnt("getCodeForFunction", write("b", packed), "f") == rows
    streams = packed[packed.index(b"BZh9") :]
    assert streams.count(b"BZh9") > 4
    assert bz2.decompress(streams).endswith("".join(f"{row[2]}\n" for row in rows).encode())


class Runs:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_nothing_in_a_pickle_is_run(protocol):
    result = profmill("lnt", "getFunctions", v1("a", {"counters": Runs()}, protocol), status=1)
    assert "other than plain data" in result.err and not Path("ran").exists()


def test_wrong_pickles():
    loop, rows = [], [[{}, 1, ""]] * 3000
    loop.append(loop)
    for value, cause in [
        ([], "is not a dict"),
        ({"counters": {"a": -1}}, "not a count"),
        ({"counters": {"a": float("nan")}}, "not a count"),
        ({"functions": {"f": {"data": loop}}}, "a row has 1 parts, in function 'f'"),
        ({"functions": {str(n): {"data": rows} for n in range(3000)}}, "its own parts too often"),
    ]:
        assert cause in profmill("merge", v1("a", value), status=1).err
    write("a", zlib.compress(bytes(257 << 20)))
    assert "unpacks to more than" in profmill("merge", "a", status=1).err


def test_no_damage_crashes_it():
    chance = random.Random(1)
    whole = profmill("merge", v1("a", made_up(chance))).bytes
    for number in range(900):
        content = whole if number % 3 == 0 else pickle.dumps(made_up(chance), number % 6)
        damaged = bytearray(content[: chance.choice((None, None, None, number))])
        for _ in range(2 * bool(damaged)):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        write(f"in/{number}", zlib.compress(damaged) if number % 3 else bytes(damaged))
    results = [profmill("merge", path, status=None) for path in sorted(Path("in").iterdir())[:150]]
    assert {result.status for result in results} == {0, 1}
    result = profmill("merge", "in", "--failure-mode=warn", "-o", "out", status=None)
    assert result.status in (0, 1) and result.err.count("malformed LNT profile") > 300


def test_names_that_version_2_cannot_hold_are_spelt_out():
    function = {"counters": {"a": 100.0}, "data": [[{}, 1, b"x\n\xff"]]}
    profmill(
        "lnt", "upgrade", v1("a", {"counters": {"a": 1}, "functions": {"f\ng": function}}), "b"
    )
    assert lnt("getCodeForFunction", "b", "f\\x0ag") == [[{"a": 0}, 1, "x\\x0a\\xff"]]


def test_rows_that_lnt_appended_are_joined():
    rows = [[{event: 50.0}, address, "nop"] for event in "ab" for address in (8, 12)]
    function = {"counters": {"a": 10.0, "b": 20.0}, "data": rows}
    printed("upgrade", v1("a", {"counters": {"a": 5, "b": 5}, "functions": {"f": function}}), "b")
    assert lnt("getCodeForFunction", "b", "f") == [
        [{"a": 50, "b": 50}, at, "nop"] for at in (8, 12)
    ]


def record(work, name, event, **periods):
    recording = Recording([Event(event)])
    bias = recording.load(work)
    for function, period in periods.items():
        recording.sample(bias + work[function], period)
    return recording.save(name)


def test_numbered_recordings_are_read_too(work):
    record(work, "x[1]", "cycles", main=30, fib=10)
    record(work, "x[1]1", "cycles", main=10, other=50)
    record(work, "x[1]12", "misses", main=4)
    record(work, "x[1].old", "stale", main=1)
    write("x[1].txt", "notes")
    result = profmill("lnt", "upgrade", "x[1]", "out")
    assert result.err == "x[1]: also read x[1]1, x[1]12\n"
    assert lnt("getTopLevelCounters", "out") == {"cycles": 100, "misses": 4}
    assert shares("out") == {"main": 40, "fib": 10, "other": 50}
    rows = lnt("getCodeForFunction", "out", "main")
    assert rows[0][0] == {"cycles": 100, "misses": 100}
    assert len(rows) == len(lnt("getCodeForFunction", "x[1]1", "main"))

    assert profmill("merge", "x[1]12", "x[1]1", "x[1]").bytes == Path("out").read_bytes()
    assert lnt("getTopLevelCounters", "x[1]1") == {"cycles": 60}
    assert lnt("getTopLevelCounters", write("b", profmill("merge", "x[1]").bytes)) == {"cycles": 40}
    assert printed("getVersion", "x[1]") == "1\n"


@pytest.mark.threads
def test_profiles_and_recordings_add_up_in_any_order(work):
    record(work, "a", "cycles", main=997, fib=3)
    record(work, "b", "cycles", main=100, fib=900)
    record(work, "c", "misses", main=1, other=2)
    for name in "bc":
        profmill("merge", name, "-o", f"{name}.lntprof")
    inputs = ("a", "b.lntprof", "--weighted-input=3,c.lntprof")
    outputs = {profmill("merge", *order, "-j3").bytes for order in itertools.permutations(inputs)}
    assert outputs == {profmill("merge", "a", "b", "c", "c", "c").bytes}
    assert shares(write("out", outputs.pop())) == pytest.approx({"main": 54.85, "fib": 45.15})

    profmill("merge", "a", "--min-percent=0", "-o", "all")
    assert "fib" in shares(write("out", profmill("merge", "all").bytes))
    assert "fib" not in shares(write("out", profmill("merge", "all", "all").bytes))
    for inputs in (["b"], ["b.lntprof"]):
        assert set(shares(write("o", profmill("merge", *inputs, "--no-function=^f").bytes))) == {
            "main"
        }


def test_another_build_stays_apart(work):
    record(work, "a", "cycles", main=3)
    record(build("-O1", name="new"), "b", "cycles", main=1)
    profmill("merge", "a", "b", "-o", "out")
    assert shares("out") == {"main [work]": 75, "main [new]": 25}
    for name in "ab":
        profmill("merge", name, "-o", f"{name}.lntprof")
    profmill("merge", "a.lntprof", "b.lntprof", "-o", "out")
    assert shares("out") == {"main": 75, "main #2": 25}


def test_functions_of_one_name_join_their_own_kind(work):
    for name, periods in [("both", (30, 10)), ("one", (60,))]:
        recording = Recording()
        bias = recording.load(work)
        for (address, _), period in zip(work.symbols["helper"], periods):
            recording.sample(bias + address, period)
        profmill("merge", recording.save(name), "-o", f"{name}.lntprof")
    for inputs in itertools.product(("both", "both.lntprof"), ("one", "one.lntprof")):
        profmill("merge", *inputs, "-o", "out")
        assert shares("out") == {"helper [work.c]": 90, "helper [other.c]": 10}
    assert profmill("merge", "out").bytes == Path("out").read_bytes()
    for path in ("both", "both.lntprof"):
        shown = profmill("show", path, "--function=helper [other.c]").out
        assert shown.count("Instruction") == 1
        assert f"100.00%  {work.symbols['helper'][1][0]:x}:" in shown


@pytest.mark.parametrize("origin", ["a.c", "my file.c", "[vdso]"])
def test_any_origin_is_told_from_the_name(origin):
    def profile(path, **addresses):
        functions = {
            name: {"counters": {"cycles": 50}, "data": [[{"cycles": 100}, address, "\tret"]]}
            for name, address in addresses.items()
        }
        return v1(path, {"counters": {"cycles": 100}, "functions": functions})

    marked = profile("marked", **{f"f [{origin}]": 16, "g() [clone .cold]": 32})
    bare = profile("bare", **{"f": 16, "g() [clone .cold]": 32})
    profmill("merge", marked, bare, "-o", "out")
    assert shares("out") == {"f": 50, "g() [clone .cold]": 50}


def test_show(work):
    record(work, "a", "cycles", main=250, other=749, fib=1)
    profmill("merge", "a", "-o", "a.lntprof")
    listing = (
        "Totals:\n  cycles: 1000\n\nHottest functions:\n   cycles  Function\n   74.90%  other\n"
    )
    for path in ("a", "a.lntprof"):
        assert profmill("show", path).out == listing + "   25.00%  main\n"
        result = profmill("show", path, "--topn=1")
        assert (result.out, result.err) == (listing, "")
        start = work["main"]
        first = f"main:\n   cycles  Instruction\n  100.00%  {start:x}:{work.code[start]}\n"
        assert first in profmill("show", path, "--function=mai").out
        assert profmill("show", path, "--all-functions").out.count("Instruction") == 2
    shown = json.loads(profmill("show", "a", "--json", "--function=fib").out)
    assert shown["totals"] == {"cycles": 1000}
    assert [(one["name"], "code" in one) for one in shown["functions"]] == [
        ("other", False),
        ("main", False),
        ("fib", True),
    ]
    assert shown["functions"][2]["code"][0][:2] == [{"cycles": 100}, work["fib"]]
    assert "not supported" in profmill("show", "a", "--show-format=yaml", status=1).err


def test_wrong_uses(work):
    recording = record(work, "a", "cycles", main=1).read_bytes()
    for arguments in ([], ["nothing"], ["upgrade", "a"], ["getVersion", "b"], ["getVersion", "-x"]):
        assert profmill("lnt", *arguments, status=2).err.startswith("error: ")
    assert "no function 'f'" in profmill("lnt", "getCodeForFunction", "a", "f", status=1).err
    assert "unrecognized" in profmill("lnt", "getVersion", write("b", "text"), status=1).err
    assert "binary" in profmill("merge", "a", "--text", status=1).err
    assert "replace a recording" in profmill("lnt", "upgrade", "a", "a", status=1).err
    assert "replace a recording" in profmill("merge", "a", "-o", "a", status=1).err
    assert Path("a").read_bytes() == recording
