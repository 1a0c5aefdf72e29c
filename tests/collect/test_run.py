"""`run`, on real instrumented programs."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from support.instr_files import Indexed, merge, raw_of
from support.instr_model import Record
from support.processes import background, wait_until
from support.tools import PROFMILL, llvm, profmill, run, write


def under_run(script, *options, **more):
    return profmill("run", "-o", "out", *options, "--", "sh", "-c", script, **more)


def counted():
    return Indexed("out").counts()["counted"][0]


def spools():
    return list(Path().glob("out.spool-*"))


@pytest.mark.parametrize(
    "how, calls", [("plain", 1), ("fork", 4), ("exec", 1), ("library", 1), ("outlive", 1)]
)
def test_every_way_to_write_counts_once(programs, how, calls):
    script = f"for i in 1 2 3 4 5; do {programs}/writer {how} & done; wait"
    assert under_run(script).err == ""
    assert counted() == 5 * calls
    assert Indexed("out").counts()["in_library"] == [5 * (how == "library")]
    assert os.listdir() == ["out"]


def test_the_result_equals_a_plain_merge(programs):
    script = f"for how in plain library exec plain; do {programs}/writer $how; done"
    run("sh", "-c", script, env={"LLVM_PROFILE_FILE": "raw/%p.profraw"})
    options = ["--sparse", "--no-function=wait_for", "--weighted-input=2,raw"]
    under_run(script, *options)
    assert Path("out").read_bytes() == merge("raw", *options).bytes
    under_run(script, "--text")
    assert Path("out").read_text() == profmill("merge", "--text", "raw").out


def test_a_process_id_that_comes_again(programs):
    if run("unshare", "-Urpf", "true", status=None).status:
        pytest.skip("process namespaces are not allowed here")
    # Each is process 1 of its own namespace.
    under_run(f"for i in $(seq 40); do unshare -Urpf {programs}/writer & done; wait")
    assert counted() == 40


def test_killed_writers_and_continuous_mode(programs):
    under_run(f"{programs}/writer killed; {programs}/writer")
    assert counted() == 1
    under_run(f"{programs}/continuous killed; {programs}/continuous", "--continuous")
    assert counted() == 2


def test_files_are_deleted_while_the_command_runs(programs):
    gone = 'while ls "${LLVM_PROFILE_FILE%/*}"/*.profraw >/dev/null 2>&1; do sleep 0.05; done'
    under_run(f"{programs}/writer; {gone}; {programs}/writer", "--report=report.json")
    report = json.loads(Path("report.json").read_text())
    assert counted() == 2
    assert report["totals"]["inputs"] == report["totals"]["merged"] == len(report["inputs"]) == 4


def test_streams_arguments_and_status_are_the_commands(programs):
    write("list", "not this")
    script = f'{programs}/writer; cat; echo "$0 $1" >&2; exit 7'
    done = profmill("run", "-o=out", "--", "sh", "-c", script, "@list", "-o", stdin="in", status=7)
    assert (done.out, done.err, counted()) == ("in", "@list -o\n", 1)
    under_run(f"{programs}/writer; kill -SEGV $$", status=128 + signal.SIGSEGV)


def test_the_command_has_the_signals_that_profmill_got():
    def masks(*prefix):
        lines = run("nohup", *prefix, "grep", "^Sig[BI]", "/proc/self/status", status=None).out
        # The C library keeps signals 32 and 33 for itself.
        return [int(line.split()[1], 16) % 2**31 for line in lines.splitlines()]

    assert masks(PROFMILL, "run", "-o=out", "--") == masks() == [0, 1 << signal.SIGHUP - 1]


def test_a_signal_reaches_the_command_and_the_output_is_written(programs):
    script = f"{programs}/writer; exec {programs}/writer hold"
    with background("run", "-o", "out", "--", "sh", "-c", script) as child:
        wait_until(Path("holding").exists)
        child.terminate()
        assert child.wait() == 128 + signal.SIGTERM
    assert (counted(), spools()) == (1, [])


def test_the_wait_for_a_daemon_can_be_interrupted(programs):
    script = f"{programs}/writer; {programs}/writer hold 2>&- &"
    with background("run", "-o", "out", "--", "sh", "-c", script) as child:
        assert "waiting for processes" in child.stderr.readline()
        child.send_signal(signal.SIGINT)
        assert child.wait() == 0 and "collect --once" in child.stderr.read()
    assert counted() == 1
    write("go", "")
    (spool,) = spools()
    wait_until(lambda: profmill("collect", spool, "--once", "-o=out") and counted() == 3)


def test_a_damaged_file_is_kept_and_reported(programs):
    write("cut", raw_of([Record("counted", 0, [100])])[:-4])
    script = f'{programs}/writer; cp cut "${{LLVM_PROFILE_FILE%/*}}/cut.profraw"'
    write("out", "old")
    err = under_run(script, status=1).err
    (spool,) = spools()
    assert "cut short" in err and spool.name in err.splitlines()[-1]
    assert Path("out").read_text() == "old"
    profmill("collect", "--once", spool, "-o=out", "--failure-mode=all")
    assert counted() == 1

    shutil.rmtree(spool)
    assert "1 was skipped" in under_run(script, "--failure-mode=all").err
    (kept,) = Path().glob("out.spool-*/cut.profraw*")
    assert counted() == 1 and kept.read_bytes() == Path("cut").read_bytes()


@pytest.mark.parametrize(
    "line, status, message",
    [
        ("-o out -- no-such-command", 127, "no-such-command: No such file"),
        ("-o out -- true", 1, "wrote no profile"),
        ("-o out", 1, "no command"),
        ("-- touch ran", 1, "must be a regular file"),
        ("-o out --function=( -- touch ran", 1, "regular expression"),
        ("-o no/folder -- touch ran", 1, "No such file"),
        ("-o 100% -- touch ran", 1, "--spool"),
        ("-o out --sample -- touch ran", 1, "only instrumentation and BOLT"),
    ],
)
def test_errors_come_before_the_command_and_leave_nothing(line, status, message):
    assert message in profmill("run", *line.split(), status=status).err
    assert os.listdir() == []


def test_bolts_profiles():
    write("app.c", "int main(int argc, char **argv) { return argc > 2; }\n")
    run(llvm("clang"), "-O1", "-Wl,--emit-relocs", "app.c", "-o", "app")
    file = f"--instrumentation-file={Path.cwd()}/spool/app.fdata"
    run(
        llvm("llvm-bolt"),
        "app",
        "-instrument",
        file,
        "--instrumentation-file-append-pid",
        "-o",
        "bolted",
    )
    os.mkdir("spool")
    script = "./bolted; ./bolted a; ./bolted"
    run("sh", "-c", script)
    expected = profmill("merge", "spool").out
    assert "not empty" in under_run(script, "--spool=spool", status=1).err
    shutil.rmtree("spool")
    under_run(script, "--spool=spool")
    assert Path("out").read_text() == expected != ""


def test_the_recipe_for_ctest(programs):
    tests = "".join(f"add_test(t{number} {programs}/writer)\n" for number in range(6))
    write("build/CTestTestfile.cmake", tests)
    profmill("run", "-o", "out", "--sparse", "--", "ctest", "--test-dir", "build", "-j", "4")
    assert counted() == 6


def test_the_recipe_for_cargo():
    if not shutil.which("cargo"):
        pytest.skip("cargo is not installed")
    write("Cargo.toml", '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n')
    write(
        "src/lib.rs",
        "pub fn answer() {}\n#[test] fn one() { answer() }\n#[test] fn two() { answer() }",
    )
    flags = {"RUSTFLAGS": "-Cinstrument-coverage"}
    if run("cargo", "test", "--offline", "--no-run", env=flags, status=None).status:
        pytest.skip("this rustc has no profiling runtime")
    profmill("run", "-o", "out", "--sparse", "--", "cargo", "test", "--offline", env=flags)
    assert [c for name, c in Indexed("out").counts().items() if "answer" in name] == [[2]]


def test_the_recipe_for_several_machines(programs):
    for shard in "abc":
        for how in ("plain", "library", "exec"):
            run(programs / "writer", how, env={"LLVM_PROFILE_FILE": f"runs/{shard}/%p-%m.profraw"})
    write("runs/b/killed.profraw", "")
    each = f"{PROFMILL} merge runs/{{}} -o {{}}.profdata --report {{}}.json"
    run("parallel", "--will-cite", "--halt", "now,fail=1", "--sshlogin", "2/:", each, ":::", *"abc")
    whole = merge("runs", "--report=whole.json")
    assert whole.counts()["counted"] == [9]
    assert merge("a.profdata", "b.profdata", "c.profdata").bytes == whole.bytes

    together = run("jq", "-s", "map(.inputs[])", "a.json", "b.json", "c.json").out
    assert json.loads(together) == json.loads(Path("whole.json").read_text())["inputs"]


def test_other_inputs_do_not_stand_in_for_the_commands():
    write("other", raw_of([Record("f", 1, [1])]))
    assert "wrote no profile" in under_run("true", "--weighted-input=2,other", status=1).err
    assert os.listdir() == ["other"]


def test_a_bad_input_from_elsewhere_does_not_keep_the_folder(programs):
    write("bad", b"\0\1\2")
    done = under_run(f"{programs}/writer", "--weighted-input=1,bad", "--failure-mode=all")
    assert "kept in" not in done.err and (counted(), spools()) == (1, [])
