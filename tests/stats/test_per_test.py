"""A sum for each test, by the rules of LLVM's test-suite."""

import csv
import json
import random
from pathlib import Path

import pytest
from support.stats_model import count, exact, metrics_by_test, write_stats
from support.tools import profmill, write

SINGLE, MULTI = "SingleSource/Misc", "MultiSource/app"
EXPECTED = {
    f"{MULTI}/a.test": {"n": 3000},
    f"{MULTI}/b.test": {"n": 3000},
    f"{MULTI}/sub/c.test": {"n": 2000},
    f"{SINGLE}/bare.test": {},
    f"{SINGLE}/fib.test": {"n": 11, "t": 0.5},
    f"{SINGLE}/fib2.test": {"n": 100},
}


@pytest.fixture
def suite():
    for name in EXPECTED:
        write(f"b/{name}", f"RUN: %S/{Path(name).stem}\n")
    write_stats(f"b/{SINGLE}/CMakeFiles/fib.dir/fib.stats", {"n": 1, "t": 0.5})
    write_stats(f"b/{SINGLE}/fib.c.stats", {"n": 10})
    write_stats(f"b/{SINGLE}/CMakeFiles/fib2.dir/fib2.stats", {"n": 100})
    write_stats(f"b/{MULTI}/CMakeFiles/a.dir/main.stats", {"n": 1000})
    write_stats(f"b/{MULTI}/sub/lib.stats", {"n": 2000})
    write_stats(f"b/{MULTI}2/tool.stats", {"n": 40000})


def per_test(*arguments, **options):
    return profmill("stats", "--per-test", *arguments, **options)


@pytest.mark.parametrize("folder, cwd", [("b", "."), ("b//", "."), (".", "b"), ("../b/", "b")])
def test_both_layouts(suite, folder, cwd):
    done = per_test(folder, cwd=cwd)
    assert list(metrics_by_test(done.out).items()) == list(EXPECTED.items())
    assert done.out == json.dumps(json.loads(done.out), indent=2, sort_keys=True) + "\n"
    assert done.err.splitlines() == [
        f"warning: {SINGLE}/bare.test: no statistics for this test",
        "left out 1 file that no test owns; --report says which",
    ]


def test_names_start_at_the_site_configuration(suite):
    assert metrics_by_test(per_test(f"b/{SINGLE}").out)["fib2.test"] == {"n": 100}
    write("b/lit.site.cfg", "")
    assert metrics_by_test(per_test(f"b/{SINGLE}").out)[f"{SINGLE}/fib2.test"] == {"n": 100}


def test_a_local_configuration_sets_the_rule(suite):
    write("b/MultiSource/lit.local.cfg", "config.single_source = True\n")
    write(f"b/{MULTI}/sub/lit.local.cfg", "# config.single_source = False\n")
    write(f"b/{SINGLE}/lit.local.cfg", "config.single_source=False\n")
    tests = metrics_by_test(per_test("b").out)
    assert tests[f"{MULTI}/sub/c.test"] == {} and tests[f"{SINGLE}/bare.test"]["n"] == 111


def test_every_test_without_statistics_is_named():
    names = [write(f"b/{number}.test", "").name for number in range(9)]
    done = per_test("b", "--failure-mode=all")
    assert metrics_by_test(done.out) == dict.fromkeys(names, {})
    assert done.err == "".join(f"warning: {name}: no statistics for this test\n" for name in names)


def test_csv_table_and_filter(suite):
    rows = list(csv.reader(per_test("b", "--format=csv").out.splitlines()))
    assert rows[0] == ["Program", "n", "t"]
    assert rows[4:] == [
        [f"test-suite :: {SINGLE}/bare.test", "", ""],
        [f"test-suite :: {SINGLE}/fib.test", "11", "0.5"],
        [f"test-suite :: {SINGLE}/fib2.test", "100", ""],
    ]
    table = per_test("b", "--format=table", "--key=n").out
    assert table.endswith(f"\n{SINGLE}/fib.test:\n11  n\n\n{SINGLE}/fib2.test:\n100  n\n")


def lit_results():
    def test(name, **members):
        return {"name": f"suite :: {name}", "code": "PASS", "output": "\0\ud800é", **members}

    old = {"exec_time": 1e-30, "hash": "a\n", "n": 5, "other": {"metrics": [1, {}]}}
    tests = [
        test(f"{SINGLE}/fib.test:BM_part", metrics={"exec_time": 2.0}),
        test(f"{SINGLE}/fib.test", metrics=old, elapsed=None),
        test(f"{SINGLE}/fib2.test"),
        test(f"{SINGLE}/bare.test"),
        test(f"{MULTI}/a.test", metrics={}),
        test("gone.test", metrics={"size": 2**70}),
    ]
    return {"__version__": [22, 0, 0], "tests": tests, "zz": {"tests": 1}}


@pytest.mark.parametrize("indent, mark", [(2, ""), (None, "\ufeff")])
def test_into_adds_metrics_and_keeps_the_rest(suite, indent, mark):
    expected = lit_results()
    results = write("results.json", mark + json.dumps(expected, indent=indent))
    expected["tests"][1]["metrics"].update(n=11, t=0.5)
    expected["tests"][2]["metrics"] = {"n": 100}
    expected["tests"][4]["metrics"] = {"n": 3000}

    old = results.read_bytes()
    printed = per_test("b", "--into", results, "-o", "-").bytes
    assert json.loads(printed) == expected and results.read_bytes() == old
    for _ in range(2):
        done = per_test("b", "--into", results)
        assert results.read_bytes() == printed and done.out == ""
    assert "bare.test: no statistics" in done.err and "gone.test: no statistics" in done.err
    assert "BM_part" not in done.err and "only 4 of the build folder's 6 tests" in done.err


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "not a lit result"),
        ('{"tests": [\n{"name": "a"', "line 2: the JSON is cut short"),
        ('{"n": 1}', 'it has no "tests"'),
        ('{"tests": {}}', "not a list"),
        ('{"tests": []}{}', "not one JSON object"),
        ('{"tests": [[]]}', "a test is not an object"),
        ('{"tests": [{}]}', "a test has no name"),
        ('{"tests": [{"name": 1}]}', "not a string"),
        ('{"tests": [{"name": "a", "metrics": []}]}', "not one object"),
        ('{"tests": [{"name": "s :: other.test"}]}', "none of the build folder's tests"),
    ],
)
def test_into_refuses_other_files(suite, content, message):
    results = write("results.json", content)
    failed = per_test("b", "--into", results, status=1)
    assert "results.json: " in failed.err and message in failed.err
    assert results.read_text() == content


def test_a_bad_file_leaves_the_results_alone(suite):
    results = write("results.json", json.dumps(lit_results()))
    write(f"b/{SINGLE}/fib2.bad.stats", '{"n": 5, ')
    assert "fib2.bad.stats" in per_test("b", "--into", results, status=1).err
    assert json.loads(results.read_text()) == lit_results()
    per_test("b", "--into", results, "--failure-mode=warn")
    assert exact(results.read_text())["tests"][2]["metrics"] == {"n": 100}


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(3))
def test_random_trees(seed):
    rng = random.Random(seed)

    def somewhere(suffix):
        top = rng.choice(["SingleSource", "MultiSource"])
        folders = rng.choices(["p", "p.q", "pq", "p-"], k=rng.randrange(4))
        return Path("b", top, *folders, rng.choice(["p", "p.q", "pq", "q", "q.p.r"]) + suffix)

    tests = {write(somewhere(".test"), "") for _ in range(60)}
    for _ in range(300):
        members = [(f"k{rng.randrange(900)}", rng.choice([1, rng.random()])) for _ in range(9)]
        write_stats(somewhere(".stats"), members)
    expected = {
        str(test.relative_to("b")): count(
            path
            for path in test.parent.rglob("*.stats")
            if "MultiSource" in test.parts or path.name.startswith(test.stem + ".")
        )
        for test in tests
    }
    done = per_test("b", "-j5", "--report=report")
    assert metrics_by_test(done.out) == expected
    assert per_test("b", "-j1").out == done.out
    inputs = json.loads(Path("report").read_text())["inputs"]
    assert [entry["path"] for entry in inputs] == sorted(map(str, Path("b").rglob("*.stats")))
