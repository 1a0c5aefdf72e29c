"""diff and report of two large profiles, against the time of llvm-profdata's overlap."""

import re
from pathlib import Path

from ..row import PROFMILL, Places, Race, Row, output_of
from .instr import PEER

KIND = None
WORKLOAD = "pgo-large"


def same_overlap(ours: Path, theirs: Path) -> bool:
    """The peer prints three decimals, and the text of a diff two."""
    own = re.search(rb'(?:Overlap:|"overlap":) ([\d.]+)', ours.read_bytes())
    other = re.search(rb"Edge profile overlap: ([\d.]+)", theirs.read_bytes())
    return bool(own and other and abs(float(own[1]) - float(other[1])) < 0.006)


def race(places: Places, command: str) -> Race:
    """Each profile is the sum of half of the runs."""
    runs = sorted(places.inputs(WORKLOAD).iterdir())
    halves = [places.scratch / name for name in ("old", "new")]
    for first, path in enumerate(halves):
        output_of(PROFMILL, "merge", *runs[first::2], "-o", path)
    ours: list[str | Path] = [PROFMILL, command, *halves]
    theirs: list[str | Path] = [PEER, "overlap", *halves]
    return Race(ours, theirs, halves, same_overlap, to_stdout=True, same_job=False)


def row(command: str, floor: float) -> Row:
    name = f"{WORKLOAD}, {command} against overlap"
    return Row(name, lambda places: race(places, command), [WORKLOAD], floor)


ROWS = [row("diff", 2), row("report", 0.5)]
