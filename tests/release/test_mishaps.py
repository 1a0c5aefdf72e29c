"""The world goes wrong around a command. The old output survives, and nothing else stays."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support.instr_files import raw_of
from support.instr_model import Record
from support.specimens import SPECIMENS, specimen
from support.tools import PROFMILL, profmill, run, write

STRACE = ["strace", "-f", "-o", "/dev/null"]
WRITERS = ["merge input", "show input", "diff input input", "report input"]


@pytest.fixture(autouse=True)
def old_output(own_folder):
    write("out/file", "old")
    yield
    assert os.listdir("out") == ["file"] and Path("out/file").read_text() == "old"


def large_raw():
    return write("input", raw_of([Record(f"f{n}", 1, [n] * 30) for n in range(3000)]))


@pytest.mark.parametrize("form", SPECIMENS)
@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk(form, line):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8))

    specimen(form)
    done = profmill(*line.split(), "-o", "out/file", status=None, preexec_fn=limit)
    assert done.status in (1, 2) and "error: out/file: File too large\n" in done.err
    done = profmill(*line.split(), "-o", "/dev/full", status=done.status)
    assert "error: /dev/full: No space left on device\n" in done.err


@pytest.mark.parametrize("protected", ["out", "out/file"])
def test_an_unwritable_output(protected):
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    os.chmod(protected, 0o555)
    done = run(*unprivileged, PROFMILL, "merge", large_raw(), "-o", "out/file", status=1)
    os.chmod(protected, 0o755)
    assert done.err == "error: out/file: Permission denied\n"


@pytest.mark.threads
@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_closed_pipe(is_ignored):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [PROFMILL, "merge", large_raw(), "--text", "-j=3"],
        stdout=writing,
        stderr=subprocess.PIPE,
        restore_signals=not is_ignored,
    )
    os.close(writing)
    expected = (1, b"error: -: Broken pipe\n") if is_ignored else (-signal.SIGPIPE, b"")
    assert (done.returncode, done.stderr) == expected


@pytest.mark.unsanitized
@pytest.mark.parametrize("line", WRITERS)
@pytest.mark.parametrize("call", ["pread64:when=4", "write:when=1"])
def test_ctrl_c(line, call):
    large_raw()
    interrupt = ["-e", f"inject={call}:signal=INT"]
    run(*STRACE, *interrupt, PROFMILL, *line.split(), "-o", "out/file", status=-signal.SIGINT)


@pytest.mark.unsanitized
def test_ctrl_c_as_the_new_file_gets_its_name():
    interrupt = ["-e", "inject=linkat:signal=INT"]
    run(*STRACE, *interrupt, PROFMILL, "merge", large_raw(), "-o", "out/file", status=-2)


@pytest.mark.unsanitized
def test_ctrl_c_on_a_file_system_without_unnamed_files():
    command = [PROFMILL, "merge", large_raw(), "-j=1", "-o", "out/file"]
    opens = run("strace", "-e", "openat", *command[:-1], "other").err.splitlines()
    nth = 1 + next(number for number, line in enumerate(opens) if "O_TMPFILE" in line)
    refuse = ["-e", f"inject=openat:error=EOPNOTSUPP:when={nth}", "-e", "inject=write:signal=INT"]
    assert ".profmill-tmp" in run("strace", *refuse, *command, status=-signal.SIGINT).err


@pytest.mark.unsanitized
@pytest.mark.parametrize("form", ["raw", "indexed", "text", "samples", "fdata"])
def test_an_input_that_shrinks(form):
    large_raw()
    if form in ("indexed", "text"):
        profmill("merge", "input", "-o", "input", "--text" if form == "text" else "--binary")
    elif form != "raw":
        line = "f{0}:9:1\n 1: 9\n" if form == "samples" else "1 f{0} 0 1 g 0 0 9\n"
        write("input", "".join(map(line.format, range(9000))))
    # After two looks at its head, the file is at its end wherever it is read.
    shrink = ["-P", Path("input").resolve(), "-e", "inject=pread64:retval=0:when=3+"]
    done = run(*STRACE, *shrink, PROFMILL, "merge", "input", "-j=1", "-o", "out/file", status=1)
    assert "input: truncated profile data: the file shrank" in done.err


def test_loops_of_links():
    specimen("instrumentation/raw", "in/raw")
    os.symlink("there", "here")
    os.symlink("here", "there")
    for line in ("merge here -o out/file", "merge in -o here", "stats here -o out/file"):
        assert "here: Too many levels of symbolic links" in profmill(*line.split(), status=1).err
    os.symlink(".", "in/again")
    assert profmill("merge", "in").bytes == profmill("merge", "in/raw").bytes
