"""Compiler statistics, against what Python scripts do: os.walk, json.load and a sum."""

import json
import math
import os
import sys
from dataclasses import replace
from pathlib import Path

from ..row import PROFMILL, Places, Race, Row, on, output_of

KIND = "statistics"

SUM = """
import collections, json, os, sys

def add_up(top, **options):
    sums = collections.defaultdict(int)
    for folder, _, names in os.walk(top):
        for name in names:
            if name.endswith(".stats"):
                with open(os.path.join(folder, name)) as file:
                    members = json.load(file, **options)
                for key, value in members if options else members.items():
                    sums[key] += value
    return sums

def per_test(top, **options):
    tests = sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(top) for name in names if name.endswith(".test")
    )
    return {"tests": [{"metrics": add_up(os.path.dirname(test), **options)} for test in tests]}

options = {"object_pairs_hook": list} if sys.argv[3:] else {}
print(json.dumps(globals()[sys.argv[1]](sys.argv[2], **options), sort_keys=True))
"""


def sums_in(text: bytes) -> list[dict[str, float]]:
    result = json.loads(text)
    return [test["metrics"] for test in result["tests"]] if "tests" in result else [result]


def are_close(ours: dict[str, float], theirs: dict[str, float]) -> bool:
    return ours.keys() == theirs.keys() and all(
        value == theirs[key] if isinstance(value, int) else math.isclose(value, theirs[key])
        for key, value in ours.items()
    )


def against_python(folder: Path, function: str, *options: str) -> Race:
    peer: list[str | Path] = [sys.executable, "-c", SUM, function, folder]

    def agree(ours: Path, _: Path) -> bool:
        """The script that is timed loses repeated keys. A slower one that keeps them judges."""
        found, wanted = sums_in(ours.read_bytes()), sums_in(output_of(*peer, "keep repeated keys"))
        return len(found) == len(wanted) and all(map(are_close, found, wanted))

    return Race([PROFMILL, "stats", *options, folder], peer, [folder], agree, to_stdout=True)


def total(_: Places, folder: Path) -> Race:
    return against_python(folder, "add_up")


def per_test(places: Places, folder: Path) -> Race:
    """On a tree of links to the workload's files, with a test for each program."""
    tree = places.scratch / "MultiSource"
    for path in folder.rglob("*.stats"):
        program = tree / path.parents[2].name
        (program / "CMakeFiles").mkdir(parents=True, exist_ok=True)
        (program / f"{program.name}.test").touch()
        os.symlink(path, program / "CMakeFiles" / path.name)
    return against_python(tree, "per_test", "--per-test")


def as_merge(places: Places, folder: Path) -> Race:
    """On a folder of links to the statistics alone, as the library takes them too."""
    links = places.scratch / "links"
    links.mkdir()
    for number, path in enumerate(folder.rglob("*.stats")):
        os.symlink(path, links / f"{number}.stats")
    return replace(total(places, links), ours=[PROFMILL, "merge", links])


def one_program(places: Places, folder: Path) -> Race:
    return total(places, min(folder.rglob("*.dir")))


ROWS = [
    on("stats", "", total, 3, 6),
    on("stats-counters", "", total, 3, 6),
    on("stats", "--per-test", per_test),
    on("stats-counters", "--per-test", per_test),
    on("stats-counters", "by merge", as_merge),
    on("stats", "one program", one_program),
]


def own_rows(folder: Path) -> list[Row]:
    return [Row("stats", lambda places: total(places, folder))]
