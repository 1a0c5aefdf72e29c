"""BOLT profiles, against merge-fdata."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..row import LLVM, PROFMILL, Places, Race, Row, on, output_of

KIND = "bolt"
PEER = LLVM / "merge-fdata"
YAML_PROFILES = 8


def yaml_counts(text: bytes) -> Iterator[tuple[bytes, ...]]:
    """Each count in its place, less those that merge-fdata gets wrong: `extern` and calls."""
    text = re.sub(rb"\n +(extern: .*|calls: +\[[^]]*\])", b"", text)
    function = block = target = b""
    for indent, key, value in re.findall(rb"(\n[ -]*|[{,]\s+)(\w+): +([^,}\n]*[^,}\s])", text):
        if key == b"name":
            function, block, target = value, b"", b""
        elif key == b"bid":
            block, target = (block, value) if indent.startswith(b"{") else (value, b"")
        elif key in (b"exec", b"events", b"cnt", b"mis"):
            yield function, block, target, key, value


def records(path: Path) -> Sequence[object]:
    """In an order of their own, and without the event names that merge-fdata drops."""
    text = path.read_bytes()
    if text.startswith(b"---"):
        return sorted(yaml_counts(text))
    return sorted(b"no_lbr" if line.startswith(b"no_lbr") else line for line in text.splitlines())


def merge(places: Places, inputs: Sequence[Path]) -> Race:
    return Race(
        ours=[PROFMILL, "merge", *inputs, "-o", places.ours],
        theirs=[PEER, *inputs, "-o", places.theirs],
        inputs=inputs,
        agree=lambda ours, theirs: records(ours) == records(theirs),
    )


def plain(places: Places, folder: Path) -> Race:
    return merge(places, [folder])


def lenient(places: Places, folder: Path) -> Race:
    race = plain(places, folder)
    return replace(race, ours=[*race.ours, "--failure-mode=all"], same_job=False)


def single(places: Places, folder: Path) -> Race:
    return merge(places, [min(folder.iterdir())])


def as_yaml(places: Places, folder: Path) -> Race:
    program, paths = folder.parent / "bin" / "app", []
    for fdata in sorted(folder.iterdir())[:YAML_PROFILES]:
        paths.append(places.scratch / f"{fdata.stem}.yaml")
        output_of(LLVM / "llvm-bolt", program, "-data", fdata, "-w", paths[-1], "-o", os.devnull)
    return merge(places, paths)


def many_small_files(places: Places, folder: Path) -> Race:
    lines = min(folder.iterdir()).read_bytes().splitlines(keepends=True)
    inputs = places.scratch / "inputs"
    inputs.mkdir()
    for number in range(places.scaled(12_000)):
        start = number * 97 % len(lines)
        (inputs / f"{number}.fdata").write_bytes(b"".join(lines[start : start + 100]))
    return plain(places, inputs)


def two_tiny_files(places: Places) -> Race:
    path = places.scratch / "tiny.fdata"
    path.write_text("1 main 10 1 main 2a 1 5\n1 main 30 1 leaf 0 0 7\n")
    return merge(places, [path, path])


ROWS = [
    on("fdata-lbr", "", plain, 4, 8),
    on("fdata-nolbr", "", plain, 4, 8),
    on("fdata-real", "", plain, 4, 8),
    on("fdata-real", "as YAML", as_yaml, 2, 4),
    on("fdata-real", "--failure-mode=all", lenient),
    on("fdata-real", "12,000 small files", many_small_files),
    on("fdata-lbr", "one file", single),
    Row("two tiny fdata files", two_tiny_files),
]


def own_rows(folder: Path) -> list[Row]:
    return [Row("merge", lambda places: plain(places, folder))]
