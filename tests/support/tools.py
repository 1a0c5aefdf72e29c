"""Running profmill and the real tools."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PROFMILL_BUILD", ROOT / "build"))
PROFMILL = BUILD / "profmill"
SHARED_SAMPLES = ROOT.parent / "shared" / "samples"

# A sanitizer's report must not pass for an expected failure.
SANITIZER_OPTIONS = {f"{name}_OPTIONS": "exitcode=99" for name in ("ASAN", "UBSAN", "TSAN")}


class Result:
    def __init__(self, done):
        self.status = done.returncode
        self.bytes = done.stdout
        self.out = done.stdout.decode(errors="surrogateescape")
        self.err = done.stderr.decode(errors="surrogateescape")


def run(*command, status=0, stdin=b"", env=None, **options):
    """Run a command, and check its exit status unless `status` is None."""
    result = Result(
        subprocess.run(
            [str(word) for word in command],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env={**os.environ, **SANITIZER_OPTIONS, **(env or {})},
            timeout=300,
            **options,
        )
    )
    assert status in (None, result.status), f"{command} gave {result.status}:\n{result.err}"
    return result


def profmill(*arguments, **options):
    return run(PROFMILL, *arguments, **options)


def llvm(tool, version=22):
    return Path(f"/usr/lib/llvm-{version}/bin/{tool}")


def profdata(*arguments, version=22, **options):
    return run(llvm("llvm-profdata", version), *arguments, **options)


def entry_counts(ir):
    """Those that a compiler has put in its IR, sorted."""
    return sorted(map(int, re.findall(r'"function_entry_count", i64 (\d+)', ir)))


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def peak_kilobytes(*command):
    run("/usr/bin/time", "-f", "%M", "-o", "peak.txt", *command)
    return int(Path("peak.txt").read_text())


def starve(*arguments):
    """Fail each allocation of a command in turn, as tests/release/starve.c says."""
    done = run(BUILD / "tests" / "starve", *arguments, "-o", "out", status=None)
    assert done.status == 0, done.err[max(0, done.err.rfind("== allocation")) :]
    assert int(done.out) > 10 and "out of memory" in done.err


def shared_samples(*patterns):
    """Parameters for a test: public profiles that lie beside the checkout, if they do."""
    paths = sorted(path for pattern in patterns for path in SHARED_SAMPLES.glob(pattern))
    missing = pytest.mark.skip(reason=f"no {' or '.join(patterns)} in ../shared/samples")
    return [pytest.param(path, id=str(path.relative_to(SHARED_SAMPLES))) for path in paths] or [
        pytest.param(None, marks=missing)
    ]


def saved_forms(text):
    """The same text as people save it, by name."""
    return {
        "crlf": text.replace("\n", "\r\n"),
        "byte-order mark": "\ufeff" + text,
        "blank lines": "\n" + text.replace("\n", "\n\n"),
        "trailing blanks": text.replace("\n", " \t\n"),
        "no final newline": text.rstrip("\n"),
    }
