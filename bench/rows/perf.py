"""perf recordings, against perf, perf2bolt and AutoFDO's create_llvm_prof.

The recordings are made here, with cpu-clock, and kept beside the workloads.
"""

import json
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from ..row import LLVM, PROFMILL, ROOT, Places, Race, Row, output_of
from ..timing import CommandFailed

KIND = "perf"
SOURCE = ROOT / "bench" / "programs" / "busy.cc"
SAMPLE_BYTES = 40  # without a call chain
PERIOD = 20_000  # nanoseconds


def kept(places: Places, name: str, make: Callable[[Path], object]) -> Path:
    path = places.workloads / "perf" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        make(places.scratch / name)
        subprocess.run(["mv", places.scratch / name, path], check=True)
    return path


def compiled(places: Places, name: str, *options: str) -> Path:
    compiler = LLVM / "clang++"
    return kept(places, name, lambda to: output_of(compiler, "-O2", *options, SOURCE, "-o", to))


def program(places: Places) -> Path:
    """As create_llvm_prof needs it."""
    debug = ("-gdwarf-4", "-fdebug-info-for-profiling", "-fno-omit-frame-pointer")
    return compiled(places, "busy", *debug, "-no-pie", "-pthread")


def recording(places: Places, name: str, *arguments: str | Path) -> Path:
    def record(path: Path) -> None:
        how = [
            "-q",
            "--no-buildid-cache",
            "--no-bpf-event",
            "-e",
            "cpu-clock:u",
            "-Pc",
            str(PERIOD),
        ]
        done = subprocess.run(["perf", "record", *how, "-o", path, *arguments], capture_output=True)
        if done.returncode > 0:  # with --max-size, it passes on the signal that stopped the program
            raise CommandFailed(f"perf cannot record:\n{done.stderr.decode()}")

    return kept(places, name, record)


def sample_counts(profile: Path, functions: int | None = None) -> list[int]:
    """Of the hottest functions."""
    shown = json.loads(output_of(PROFMILL, "show", "--json", profile))
    (total,) = shown["totals"].values()
    shares = [share for one in shown["functions"] for share in one["percent"].values()]
    return [round(share * total / PERIOD / 100) for share in shares][:functions]


def annotate(places: Places) -> Race:
    def agree(ours: Path, theirs: Path) -> bool:
        found = re.findall(rb"Disassembly of .* \((\d+) samples", theirs.read_bytes())
        return len(found) >= 30 and sample_counts(ours) == sorted(map(int, found), reverse=True)

    code = compiled(places, "busy.ll", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
    data = recording(
        places, "llvm.data", LLVM / "opt", "-passes=sroa", "-S", code, "-o", os.devnull
    )
    theirs = ["perf", "annotate", "--stdio", "--no-source", "--percent-limit=0.5", f"-i{data}"]
    return Race([PROFMILL, "merge", data], theirs, [data], agree, to_stdout=True)


def report_of(data: Path) -> Race:
    def agree(ours: Path, theirs: Path) -> bool:
        totals = json.loads(output_of(PROFMILL, "lnt", "getTopLevelCounters", ours)).values()
        text = theirs.read_bytes()
        shown = json.loads(output_of(PROFMILL, "show", "--json", "--topn=5", ours))["functions"]
        shares = [max(one["percent"].values()) for one in shown]
        listed = [float(share) for share in re.findall(rb"^ +([\d.]+)%", text, re.M)]
        return sorted(totals) == sorted(
            int(total) for total in re.findall(rb"Event count \(approx.\): ([1-9]\d*)", text)
        ) and all(any(abs(share - one) < 0.006 for one in listed) for share in shares)

    theirs = ["perf", "report", "--stdio", "--no-children", "-g", "none", f"-i{data}"]
    return Race([PROFMILL, "merge", data], theirs, [data], agree, to_stdout=True)


def report(places: Places) -> Race:
    return report_of(recording(places, "chains.data", "-g", "--max-size=477M", program(places)))


def conversion(places: Places, to: str) -> tuple[list[str | Path], Path]:
    data = recording(places, "plain.data", f"--max-size={600_000 * SAMPLE_BYTES}B", program(places))
    return [PROFMILL, "merge", "--to", to, "--binary-file", program(places), data], data


def fdata(places: Places) -> Race:
    def agree(*paths: Path) -> bool:
        ours, theirs = (sorted(path.read_bytes().splitlines()) for path in paths)
        return ours == theirs

    ours, data = conversion(places, "fdata")
    theirs: list[str | Path] = [LLVM / "perf2bolt", "--ba", "-p", data, program(places)]
    return Race([*ours, "-o", places.ours], [*theirs, "-o", places.theirs], [data], agree)


def line_counts(path: Path) -> list[int]:
    """Those that are not 0. create_llvm_prof has other totals, and garbles inlined functions' names."""
    return sorted(map(int, re.findall(rb"^ [\d.]+: ([1-9]\d*)$", path.read_bytes(), re.M)))


def sample(places: Places) -> Race:
    ours, data = conversion(places, "sample")
    options = [f"--binary={program(places)}", f"--profile={data}", f"--out={places.theirs}"]
    return Race(
        [*ours, "--text", "-o", places.ours],
        ["create_llvm_prof", "--use_lbr=false", "--format=text", *options],
        [data],
        lambda ours, theirs: line_counts(ours) == line_counts(theirs),
    )


ROWS = [
    Row("recording, 30 or more hot functions in libLLVM", annotate, (), 30, 100),
    Row("recording, 500 MB with call chains", report, (), 6, 15),
    Row("recording, 600,000 samples to fdata", fdata, (), 15, 40),
    Row("recording, 600,000 samples to a sample profile", sample, (), 15, 40),
]


def own_rows(folder: Path) -> list[Row]:
    files = (path for path in folder.rglob("*") if path.is_file())
    recordings = [path for path in files if path.open("rb").read(8) == b"PERFILE2"]
    largest = sorted(recordings, key=lambda path: path.stat().st_size)[-1:]
    return [Row("the largest recording", lambda _: report_of(largest[0]))] if largest else []
