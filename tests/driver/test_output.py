"""The output is replaced whole or not at all."""

import os
import pty
import resource
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from support.instr_files import Indexed, merge, raw_of
from support.instr_model import Record
from support.tools import PROFMILL, profmill, run, write


@pytest.fixture
def raw():
    return write("in/raw", raw_of([Record(f"f{n}", 1, [n] * 30) for n in range(3000)]))


def test_links_are_followed_and_the_mode_is_kept(raw):
    target = write("real/out", "old")
    target.chmod(0o640)
    os.symlink("out", "real/middle")
    os.symlink("real/middle", "link")
    os.symlink("real/new", "dangling")
    for link in ("link", "dangling"):
        profmill("merge", raw, "-o", link, preexec_fn=lambda: os.umask(0o022))
        assert Path(link).is_symlink() and len(Indexed(link).records) == 3000
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert stat.S_IMODE(Path("real/new").stat().st_mode) == 0o644
    assert sorted(os.listdir("real")) == ["middle", "new", "out"]


@pytest.mark.threads
def test_pipes_and_devices_are_written_in_place(raw):
    expected = merge(raw).bytes
    assert profmill("merge", raw).bytes == expected
    assert profmill("merge", raw, "-j=4", "-o", "/dev/stdout").bytes == expected
    profmill("merge", raw, "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)

    os.mkfifo("fifo")
    with subprocess.Popen([PROFMILL, "merge", raw, "-o", "fifo"]) as child:
        assert Path("fifo").read_bytes() == expected
    assert child.returncode == 0 and Path("fifo").is_fifo()

    with open("held", "w+b") as held:
        subprocess.run([PROFMILL, "merge", raw, "-o", "/dev/stdout"], stdout=held, check=True)
        assert held.read() == expected


def test_binary_output_is_kept_from_a_terminal(raw):
    _, terminal = pty.openpty()
    done = subprocess.run([PROFMILL, "merge", raw], stdout=terminal, stderr=subprocess.PIPE)
    assert done.returncode == 1 and b"terminal" in done.stderr


@pytest.mark.threads
def test_a_failed_write_leaves_the_old_output(raw):
    write("out/file", "old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    done = profmill("merge", raw, "-j=3", "-o", "out/file", status=1, preexec_fn=limit)
    assert done.err == "error: out/file: File too large\n"
    assert os.listdir("out") == ["file"] and Path("out/file").read_text() == "old"
    assert "No space left" in profmill("merge", raw, "-o", "/dev/full", status=1).err


@pytest.mark.unsanitized
@pytest.mark.parametrize("nth_write", [1, 3])
def test_a_killed_merge_leaves_the_old_output_and_nothing_else(raw, nth_write):
    write("out/file", "old")
    kill = ["strace", "-o", "/dev/null", "-e", f"inject=write:signal=KILL:when={nth_write}"]
    run(*kill, PROFMILL, "merge", raw, "-j=1", "-o", "out/file", status=-signal.SIGKILL)
    assert os.listdir("out") == ["file"] and Path("out/file").read_text() == "old"


def test_a_bad_report_path_stops_the_merge_first(raw):
    write("out", "old")
    profmill("merge", raw, "-o", "out", "--report=no/folder", status=1)
    assert Path("out").read_text() == "old"


@pytest.mark.parametrize("report", ["./out", "in/../out"])
def test_the_report_is_not_the_output_by_another_name(raw, report):
    assert "both" in profmill("merge", raw, "-o", "out", "--report", report, status=1).err
    assert os.listdir() == ["in"]


@pytest.mark.parametrize(
    "line",
    [
        "merge in/raw -o out --report in/raw",
        "merge in -o out --report in/raw",
        "merge a.stats -o out --report a.stats",
        "stats . --report a.stats",
        "merge -f list -o ./list",
        "merge in --profiled-binary program -o ./program",
        "collect --once in --profiled-binary program -o ./program",
        "show in/raw --profiled-binary program -o ./program",
        "show --debug-info program -o ./program",
        "report in --ledger ledger -o ./ledger",
    ],
)
def test_nothing_that_is_read_is_written_over(raw, line):
    write("list", "in/raw\n"), write("program", Path("/bin/true").read_bytes())
    write("a.stats", '{\n\t"licm.NumHoisted": 3\n}\n')
    for _ in range(2):  # an old report may be
        profmill("merge", raw, "-o", "/dev/null", "--report=ledger")
    names = raw, "list", "program", "ledger", "a.stats"
    before = {name: Path(name).read_bytes() for name in names}
    err = profmill(*line.split(), status=1).err
    assert "would replace" in err or "same as the output" in err
    assert before == {name: Path(name).read_bytes() for name in before}
