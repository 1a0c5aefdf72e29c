"""`collect`: what it deletes, and that no count is lost or doubled wherever it stops."""

import json
import os
import random
import resource
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.instr_files import Indexed, merge, raw_of
from support.instr_model import CALLS, IR, MEMOPS, UNKNOWN, Record, random_program, random_run
from support.processes import background, wait_until
from support.tools import PROFMILL, profmill, run, write

WORK = ".profmill-collect-1"


def once(*options, **more):
    return profmill("collect", "d", "--once", "-o", "out", *options, **more)


def one(name, *counts, **more):
    return write(f"d/{name}", raw_of([Record("f", 1, list(counts))], **more))


def total(name="f"):
    return Indexed("out").counts()[name] if Path("out").exists() else None


def remaining():
    files = (path for path in Path("d").rglob("*") if path.is_file())
    return sorted(str(path.relative_to("d")) for path in files if WORK not in path.parts)


def test_without_delete_the_folder_is_left_alone():
    one("a", 1), one("sub/b", 2)
    for _ in range(2):
        assert once().err == ""
    assert (total(), sorted(os.listdir("d"))) == ([3], ["a", "sub"])


def test_started_again_it_goes_on():
    one("a", 1), one("sub/b", 2)
    once()
    once("--delete")
    assert (total(), remaining()) == ([3], [])
    one("a", 10)
    once()
    assert (total(), remaining()) == ([13], ["a"])
    for _ in range(2):
        once("--delete")
    assert (total(), remaining()) == ([13], [])
    assert os.listdir(f"d/{WORK}") == ["state-2"]


def test_only_what_was_merged_is_deleted():
    one("good", 1)
    write("d/empty", "")
    write("d/sub/cut", raw_of([Record("f", 1, [5])])[:-3])
    write("d/notes.txt", "no profile\n")
    os.symlink(write("elsewhere", raw_of([Record("f", 1, [2])])).resolve(), "d/link")
    err = once("--delete", status=1).err
    assert "d/sub/cut: " in err and "d/notes.txt: " in err and total() is None
    assert remaining() == ["link", "notes.txt", "sub/cut"]
    once("--delete", "--failure-mode=all")
    assert total() == [3]


def test_files_that_do_not_go_together_are_kept():
    for number in range(9):
        one(f"{number}", 1, flags=IR * (number in (3, 7)))
    assert "Merge IR generated profile" in once("--delete", status=1).err
    assert remaining() == ["3", "7"]
    os.remove("d/3"), os.remove("d/7")
    once()
    assert total() == [7]


def test_options_shape_the_output_but_never_the_state():
    write("d/a", raw_of([Record("f", 1, [1]), Record("g", 1, [1]), Record("idle", 1, [0])]))
    once("--delete", "--sparse", "--no-function=g", "--for=clang-14")
    assert (Indexed("out").version, Indexed("out").counts()) == (7, {"f": [1]})
    once()
    assert (Indexed("out").version, len(Indexed("out").records)) == (12, 3)


def test_value_sites_are_cut_only_in_the_output():
    rng = random.Random(1)
    callees = [Record(f"g{number}", 1, [1]) for number in range(700)]
    for number in range(12):
        sizes = [(size, rng.randint(1, 9)) for size in rng.sample(range(900), 200)]
        calls = [(callee.name, rng.randint(2, 9)) for callee in rng.sample(callees, 200)]
        calls += [(UNKNOWN, 30), (UNKNOWN, 1)]
        record = Record("f", 1, [1], sites={CALLS: [calls], MEMOPS: [[(1, 1)], sizes]})
        for folder in ("d", "copies"):
            write(f"{folder}/{number}", raw_of([record, *callees], flags=IR))
        once("--delete")
    assert Path("out").read_bytes() == merge("copies").bytes


def test_conflicts_of_a_round_reach_the_account():
    one("a", 1), one("b", 20, 30)
    done = once("--delete", "--report=report.json")
    assert "d/b: f: function basic block count change" in done.err
    assert done.err.endswith("merged 2 of 2 inputs; left out 50 counts\n")
    report = json.loads(Path("report.json").read_text())
    assert [entry["path"] for entry in report["inputs"]] == ["d/a", "d/b"]


def test_an_output_inside_the_folder_is_no_input():
    one("a", 1)
    for options in ([], [], ["--delete"], ["--delete"]):
        profmill("collect", "d", "--once", "-o=d/out", "--report=d/report", *options)
    assert Indexed("d/out").counts() == {"f": [1]}


def test_a_link_to_the_output_is_no_input():
    one("a", 1)
    once()
    os.symlink("../out", "d/latest")
    once()
    assert total() == [1]


def test_an_old_output_that_is_added_to_counts_once():
    profmill("merge", write("old", raw_of([Record("f", 1, [100])])), "-o", "out")
    one("a", 1)
    with background("collect", "d", "-o", "out", "--weighted-input=1,out") as child:
        wait_until(lambda: total() != [100])
        child.send_signal(signal.SIGINT)
        assert child.wait() == 0
    assert total() == [101]


def test_it_says_when_the_output_stops_being_current():
    one("a", 1), write("d/bad", b"\0\1\2")
    with background("collect", "d", "-o", "out") as child:
        assert select.select([child.stderr], [], [], 30)[0]
        assert child.stderr.readline().startswith("warning: d/bad: ")
        assert child.stderr.readline().endswith("out stays as it is for now\n")
        os.remove("d/bad")
        wait_until(lambda: total() == [1])


def test_an_empty_folder_leaves_the_output_alone():
    os.mkdir("d")
    write("out", "old")
    assert "holds no profiles" in once("--delete").err
    assert Path("out").read_text() == "old"


def test_empty_files_do_not_decide_the_kind():
    write("d/killed", "")
    assert "1 was empty" in once("--delete").err
    for _ in range(2):
        write("d/app.fdata", "1 main 0 1 main 4 1 10\n")
        once("--delete")
    assert (Path("out").read_text(), remaining()) == ("1 main 0 1 main 4 2 20\n", [])


@pytest.mark.parametrize("options", [[], ["--delete"]])
def test_a_file_that_is_open_or_mapped_waits(programs, options):
    environment = {**os.environ, "LLVM_PROFILE_FILE": "d/%p%c.profraw"}
    with subprocess.Popen([programs / "continuous", "hold"], env=environment):
        wait_until(Path("holding").exists)
        with one("open", 5).open("ab") as file:
            one("finished", 1)
            err = once(*options).err
            file.write(raw_of([Record("f", 1, [10])]))
        write("go", "")
    assert "2 were still being written" in err and Indexed("out").counts() == {"f": [1]}
    once(*options)
    assert (total(), total("counted")) == ([16], [2])


@pytest.mark.parametrize("options", [[], ["--delete"]])
@pytest.mark.parametrize("pattern", ["%p", "%2m", "same"])
def test_it_keeps_the_output_current_until_interrupted(programs, options, pattern):
    os.mkdir("d")
    # Without %m or %p, a program empties the file that it finds; its child appends.
    runs = ["outlive"] if pattern == "same" else ["plain", "library", "outlive", "exec"] * 3
    with background("collect", "d", "-o", "out", *options) as child:
        for number, how in enumerate(runs):
            run(programs / "writer", how, env={"LLVM_PROFILE_FILE": f"d/{pattern}.profraw"})
            if number == 0:
                wait_until(lambda: total("counted") == [1])
        assert "another profmill" in once("--delete", status=1).err
        child.send_signal(signal.SIGINT)
        assert child.wait() == 0
    assert total("counted") == [len(runs)]
    assert bool(remaining()) != bool(options)


def fill(rng, program, names):
    for name in names:
        content = raw_of(random_run(rng, program), flags=IR)
        write(f"copies/{name}", content)
        write("new", content).rename(write(f"d/{name}", ""))


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize(
    "call", ["mkdir", "renameat2", "write", "fsync", "linkat", "rename", "unlink", "rmdir"]
)
def test_a_fault_at_each_step_loses_nothing(fault, call):
    rng = random.Random(1)
    program = random_program(rng, 10)
    fill(rng, program, ["earlier"])
    once("--delete")
    fill(rng, program, ["a", "sub/b"])
    write("d/cut", raw_of(program, flags=IR)[:-3])
    shutil.copytree("d", "start")
    expected = merge("copies").bytes
    for nth in range(1, 100):
        shutil.rmtree("d"), shutil.copytree("start", "d")
        strace = [
            "strace",
            "-o",
            "trace",
            "-e",
            f"trace={call}",
            "-e",
            f"inject={call}:{fault}:when={nth}",
        ]
        run(
            *strace,
            PROFMILL,
            "collect",
            "d",
            "--once",
            "--delete",
            "--failure-mode=all",
            "-o=out",
            status=None,
        )
        if not any(word in Path("trace").read_text() for word in ("INJECTED", "killed by")):
            break
        for options in ([], ["--delete"]):
            os.remove("out")
            once("--failure-mode=all", *options)
            assert Path("out").read_bytes() == expected, nth
        assert remaining() == ["cut"]
    assert 1 < nth < 99


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(2))
def test_killed_at_random_moments(seed):
    rng = random.Random(seed)
    program = random_program(rng, 300)
    for turn in range(15):
        fill(rng, program, [f"{turn}-{number}" for number in range(4)])
        with background("collect", "d", "-o", "out", "--delete", "--once", "-j=3"):
            time.sleep(rng.random() * 0.02)
    once("--delete", "-j=3")
    assert (Path("out").read_bytes(), remaining()) == (merge("copies").bytes, [])


def test_a_killed_run_is_finished_by_collect(programs):
    gone = 'while ls "${LLVM_PROFILE_FILE%/*}"/*.profraw >/dev/null 2>&1; do sleep 0.05; done'
    script = f"{programs}/writer; {gone}; {programs}/writer; kill -9 $PPID; {programs}/writer"
    profmill("run", "-o=out", "--spool=d", "--", "sh", "-c", script, status=-signal.SIGKILL)
    once()
    assert total("counted") == [3]


def test_when_the_state_does_not_fit_the_files_stay():
    one("a", *range(5000))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    assert "File too large" in once("--delete", status=1, preexec_fn=limit).err
    assert remaining() == ["a"]


def test_a_damaged_or_newer_state_is_never_replaced():
    one("a", 1)
    once("--delete")
    state = Path(f"d/{WORK}/state-1")
    state.write_bytes(state.read_bytes()[:-9])
    one("b", 1)
    assert "state-1: truncated" in once("--delete", "--failure-mode=warn", status=1).err
    assert state.exists() and remaining() == ["b"]
    os.rename(f"d/{WORK}", "d/.profmill-collect-2")
    assert "newer profmill" in once(status=1).err


@pytest.mark.unsanitized
def test_delete_is_refused_on_a_network_file_system():
    one("a", 1)
    nfs = (0x6969).to_bytes(8, "little").hex()
    strace = ["strace", "-o", "/dev/null", "-e", f"inject=fstatfs:poke_exit=@arg2={nfs}", PROFMILL]
    line = ["collect", "d", "--once", "-o=out"]
    assert "cannot be deleted safely" in run(*strace, *line, "--delete", status=1).err
    run(*strace, *line)
    assert (total(), remaining()) == ([1], ["a"])
