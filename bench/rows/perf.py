"""perf recordings, against perf, perf2bolt and AutoFDO's create_llvm_prof.

The recordings are made here, with cpu-clock, and kept beside the workloads.
"""

import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..row import LLVM, PROFMILL, ROOT, Command, Places, Race, Row, output_of
from ..timing import CommandFailed

KIND = "perf"
SOURCE = ROOT / "bench" / "programs" / "busy.cc"
SAMPLE_BYTES = 40  # without a call chain
PERIOD = 20_000  # nanoseconds
SHOW: Command = (PROFMILL, "show", "--json")


def kept(places: Places, name: str, make: Callable[[Path], object]) -> Path:
    return places.kept(f"perf/{name}", make)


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


def hot_instructions(profile: Path) -> list[dict[int, float]]:
    """For each function, the percentages that are not 0, by address."""
    shown = json.loads(output_of(PROFMILL, "show", "--json", "--all-functions", profile))
    return [
        {address: share for hits, address, _ in one["code"] for share in hits.values() if share}
        for one in shown["functions"]
    ]


def annotate(places: Places) -> Race:
    def agree(ours: Path, theirs: Path) -> bool:
        listings = theirs.read_text().split("Source code & Disassembly of")[1:]
        rows = re.findall(r"^ +([\d.]+) : +([\da-f]+):", "".join(listings), re.M)
        listed = {(int(address, 16), float(share)) for share, address in rows if float(share)}
        functions = hot_instructions(ours)
        found = sorted(row for function in functions for row in function.items())
        return (
            len(functions) == len(listings) >= 25  # how many reach 0.5% varies between recordings
            and len(found) == len(listed)
            and all(
                a[0] == b[0] and abs(a[1] - b[1]) < 0.006 for a, b in zip(found, sorted(listed))
            )
        )

    code = compiled(places, "busy.ll", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
    data = recording(
        places, "llvm.data", LLVM / "opt", "-passes=sroa", "-S", code, "-o", os.devnull
    )
    theirs = ["perf", "annotate", "--stdio", "--no-source", "--percent-limit=0.5", f"-i{data}"]
    return Race([PROFMILL, "merge", data], theirs, [data], agree, to_stdout=True)


def same_figures(shown: bytes, report: bytes) -> bool:
    ours = json.loads(shown)
    totals = [int(total) for total in re.findall(rb"Event count \(approx.\): ([1-9]\d*)", report)]
    shares = [max(one["percent"].values()) for one in ours["functions"]]
    listed = [float(share) for share in re.findall(rb"^ +([\d.]+)%", report, re.M)]
    return sorted(ours["totals"].values()) == sorted(totals) and all(
        any(abs(share - one) < 0.006 for one in listed) for share in shares
    )


def report_of(data: Path) -> Race:
    def agree(ours: Path, theirs: Path) -> bool:
        return same_figures(output_of(*SHOW, "--topn=5", ours), theirs.read_bytes())

    theirs = ["perf", "report", "--stdio", "--no-children", "-g", "none", f"-i{data}"]
    return Race([PROFMILL, "merge", data], theirs, [data], agree, to_stdout=True)


def report(places: Places) -> Race:
    size = f"--max-size={places.scaled(500_000_000)}B"
    return report_of(recording(places, "chains.data", "-g", size, program(places)))


def show(places: Places) -> Race:
    race = report(places)
    return replace(
        race,
        ours=[*SHOW, "--topn=20", *race.inputs],
        agree=lambda ours, theirs: same_figures(ours.read_bytes(), theirs.read_bytes()),
    )


def conversion(places: Places, to: str) -> tuple[list[str | Path], Path]:
    size = f"--max-size={places.scaled(600_000) * SAMPLE_BYTES}B"
    data = recording(places, "plain.data", size, program(places))
    return [PROFMILL, "merge", "--to", to, "--binary-file", program(places), data], data


def fdata(places: Places) -> Race:
    def agree(*paths: Path) -> bool:
        ours, theirs = (sorted(path.read_bytes().splitlines()) for path in paths)
        return ours == theirs

    ours, data = conversion(places, "fdata")
    theirs: list[str | Path] = [LLVM / "perf2bolt", "--ba", "-p", data, program(places)]
    return Race([*ours, "-o", places.ours], [*theirs, "-o", places.theirs], [data], agree)


def line_counts(path: Path) -> dict[bytes, set[bytes]]:
    """Each function's own lines that ran. create_llvm_prof garbles inlined functions' names."""
    functions = re.findall(rb"^(\S+):\d+:\d+\n((?: .*\n)*)", path.read_bytes(), re.M)
    return {name: set(re.findall(rb"^ [\d.]+: [1-9]\d*$", body, re.M)) for name, body in functions}


def same_lines(ours: Path, theirs: Path) -> bool:
    """create_llvm_prof leaves out the functions with few samples."""
    mine, listed = line_counts(ours), line_counts(theirs)
    return any(listed.values()) and all(mine.get(name, set()) == listed[name] for name in listed)


def sample(places: Places) -> Race:
    ours, data = conversion(places, "sample")
    options = [f"--binary={program(places)}", f"--profile={data}", f"--out={places.theirs}"]
    return Race(
        [*ours, "--text", "-o", places.ours],
        ["create_llvm_prof", "--use_lbr=false", "--format=text", *options],
        [data],
        same_lines,
    )


ROWS = [
    Row("recording, about 30 hot functions in libraries", annotate, (), 30, 100),
    Row("recording, 500 MB with call chains", report, (), 6, 15),
    Row("recording, 500 MB with call chains, show", show),
    Row("recording, 600,000 samples to fdata", fdata, (), 15, 40),
    Row("recording, 600,000 samples to a sample profile", sample, (), 15, 40),
]


def own_rows(folder: Path) -> list[Row]:
    files = (path for path in folder.rglob("*") if path.is_file())
    recordings = [path for path in files if path.open("rb").read(8) == b"PERFILE2"]
    largest = sorted(recordings, key=lambda path: path.stat().st_size)[-1:]
    return [Row("the largest recording", lambda _: report_of(largest[0]))] if largest else []
