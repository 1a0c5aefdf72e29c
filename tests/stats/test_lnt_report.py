"""An LNT report from lit's results."""

import base64
import json
import os
import shutil
from pathlib import Path

import pytest
from support.tools import llvm, profmill, run, write

PROGRAMS = Path(__file__).parent / "programs"


def results(*tests):
    entries = [
        {"name": f"test-suite :: {name}", "code": code, "metrics": metrics}
        for name, code, metrics in tests
    ]
    return write("results.json", json.dumps({"tests": entries}, indent=2))


def report(*arguments, **options):
    return profmill("stats", "--to", "lnt-report", *arguments, **options)


def test_metrics_and_codes():
    same = {"compile_time": 0.1, "score": 3, "mem_bytes": 2**63, "hash": 'a"b'}
    link = {"link_time": 0.25, "link_mem_bytes": 7}
    others = {"size": 9, "isel.NumBlocks": 4, "name": 5}
    path = results(
        ("d/a.test", "PASS", {**same, **link, **others, "exec_time": 1.5, "size..text": 64}),
        ("d/m.test:BM_x/8", "PASS", {"exec_time": 2e-9}),
        ("unbuilt.test", "NOEXE", {}),
        ("slow.test", "TIMEOUT", {}),
        ("known.test", "XFAIL", {}),
    )
    facts = ["--machine=m", "--machine-info=os=a=b", "--order=123", "--run-info", 'note="x"']
    done = report(path, *facts)
    assert json.loads(done.out) == {
        "format_version": "2",
        "machine": {"name": "m", "os": "a=b"},
        "run": {"llvm_project_revision": "123", "note": '"x"'},
        "tests": [
            {"name": "d/a", **same, "execution_time": 1.5, "code_size": 64},
            {"name": "d/a-link", "compile_time": 0.25, "mem_bytes": 7},
            {"name": "d/m.test:BM_x/8", "execution_time": 2e-9},
            {"name": "unbuilt", "compile_status": 1},
            {"name": "slow", "execution_status": 1},
        ],
    }
    assert done.err.startswith("left out 3 metrics that LNT's nts schema lacks, such as 'size'")

    done = report("-", "--key=.", "--no-key=size", "--run-info=a=b", stdin=path.read_bytes())
    wider = json.loads(done.out)
    assert wider["tests"][0].items() >= {"name": "d/a", "isel.NumBlocks": 4}.items()
    assert "size" not in wider["tests"][0] and "without --order" in done.err
    assert (wider["machine"], wider["run"]) == ({"name": os.uname().nodename}, {"a": "b"})


@pytest.fixture
def recordings():
    run(llvm("clang"), "-O1", PROGRAMS / "sum_squares.c", "-o", "program")
    record = ["perf", "record", "-q", "--no-buildid-cache", "-e", "cpu-clock:u", "-o"]
    if run(*record, "a.perf_data", "./program", status=None).status:
        pytest.skip("perf cannot record here")
    for copy in ("b.perf_data", "b.perf_data1", "b.perf_data.old"):
        shutil.copyfile("a.perf_data", copy)


@pytest.mark.threads
def test_recordings_become_profiles(recordings):
    path = results(
        *((f"{n}.test", "PASS", {"exec_time": 1, "profile": f"{n}.perf_data"}) for n in "ab")
    )
    done = report(path, "-j3")
    assert report(path, "-j1").out == done.out
    totals = []
    for test in json.loads(done.out)["tests"]:
        profile = write("attached", base64.b64decode(test["profile"], validate=True))
        profmill("lnt", "upgrade", test["name"] + ".perf_data", "upgraded")
        assert profile.read_bytes() == Path("upgraded").read_bytes()
        assert "main" in json.loads(profmill("lnt", "getFunctions", profile).out)
        totals += json.loads(profmill("lnt", "getTopLevelCounters", profile).out).values()
    assert totals[1] == 2 * totals[0] > 0


@pytest.mark.parametrize("content, reason", [(None, "No such file"), ("text", "unrecognized")])
def test_a_bad_recording_follows_the_failure_mode(content, reason):
    path = results(("a.test", "PASS", {"exec_time": 1, "profile": "a.perf_data"}))
    if content:
        write("a.perf_data", content)
    failed = report(path, "-o", "out", status=1)
    assert f"warning: a.perf_data: {reason}" in failed.err and not Path("out").exists()
    lenient = report(path, "--failure-mode=warn", "--report=ledger")
    assert json.loads(lenient.out)["tests"] == [{"name": "a", "execution_time": 1}]
    inputs = json.loads(Path("ledger").read_text())["inputs"]
    assert [entry["status"] for entry in inputs] == ["merged", "skipped"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--to=lnt-report results.json", "results.json: a.test: its exec_time is not a number"),
        ("--to=lnt-report a.stats", "a.stats: not a lit result"),
        ("--to=lnt-report results.json results.json", "takes one file"),
        ("--to=lnt-report --per-test .", "does not go with"),
        ("--to=lnt-report results.json --run-info=x", "KEY=VALUE"),
        ("--to=fdata results.json", "is not lnt-report"),
        ("--order=1 a.stats", "need --to lnt-report"),
        ("--symfs=. a.stats", "need --to lnt-report"),
    ],
)
def test_refusals(arguments, message):
    results(("a.test", "PASS", {"exec_time": "long"}))
    write("a.stats", '{"n": 1}')
    assert message in profmill("stats", *arguments.split(), status=1).err
