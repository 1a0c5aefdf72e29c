"""Instrumentation profiles, against llvm-profdata."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from ..row import LLVM, PROFMILL, ROOT, Places, Race, Row, on, output_of, same_bytes

KIND = "instrumentation"
PEER = LLVM / "llvm-profdata"
FULL_SITE = 255


def canonical_lines(text: bytes) -> Iterator[object]:
    """llvm-profdata's text, less what depends on the order in which it met the inputs.

    That is the order of equally hot values, how unknown targets pair up, and what is left of a site
    that overflowed.
    """
    lines = iter(text.splitlines())
    for line in lines:
        yield line
        if line != b"# NumValueSites:":
            continue
        for _ in range(int(next(lines))):
            entries = [next(lines).rpartition(b":") for _ in range(int(next(lines)))]
            site: Counter[bytes] = Counter()
            for value, _, count in entries:
                site[value] += int(count)
            yield "full" if len(entries) == FULL_SITE else sorted(site.items())


def same_text(ours: bytes, theirs: bytes) -> bool:
    pairs = zip_longest(ours.split(b"\n\n"), theirs.split(b"\n\n"), fillvalue=b"none")
    return all(a == b or list(canonical_lines(a)) == list(canonical_lines(b)) for a, b in pairs)


def same_content(ours: Path, theirs: Path) -> bool:
    """As the peer reads them."""
    return same_text(*(output_of(PEER, "merge", "--text", path) for path in (ours, theirs)))


def merge(places: Places, inputs: Sequence[Path], *options: str) -> Race:
    return Race(
        ours=[PROFMILL, "merge", *options, *inputs, "-o", places.ours],
        theirs=[PEER, "merge", *options, *inputs, "-o", places.theirs],
        inputs=inputs,
        agree=same_content,
    )


def merged(places: Places, folder: Path, *options: str) -> Path:
    path = places.scratch / "merged"
    output_of(PROFMILL, "merge", *options, folder, "-o", path)
    return path


def printing(command: str, inputs: Sequence[Path], *options: str) -> Race:
    """Both sides get the same line, and must print the same."""
    arguments: list[str | Path] = [command, *options, *inputs]
    return Race([PROFMILL, *arguments], [PEER, *arguments], inputs, same_bytes, to_stdout=True)


def show(places: Places, folder: Path) -> Race:
    return printing("show", [merged(places, folder)], "--all-functions", "--counts")


def text_in(places: Places, folder: Path) -> Race:
    return merge(places, [merged(places, folder, "--text")])


def text_out(places: Places, folder: Path) -> Race:
    return merge(places, [merged(places, folder)], "--text")


def tiny_file() -> Path:
    return next((ROOT / "examples" / "wordcount" / "runs").glob("clang-22-*"))


def two_tiny_files(places: Places) -> Race:
    return merge(places, [tiny_file(), tiny_file()])


def many_small_files(places: Places) -> Race:
    folder = places.scratch / "inputs"
    folder.mkdir()
    for number in range(places.scaled(50_000)):
        shutil.copyfile(tiny_file(), folder / f"{number}.profraw")
    return replace(merge(places, [folder]), max_open_files=256)


def cold(places: Places, folder: Path) -> Race:
    return replace(merge(places, [folder]), cold=True)


def plain(places: Places, folder: Path) -> Race:
    return merge(places, [folder])


def sparse(places: Places, folder: Path) -> Race:
    return merge(places, [folder], "--sparse")


def repeated(places: Places, folder: Path, *options: str) -> Race:
    """For a workload that does not grow past its usual size."""
    return merge(places, [folder] * places.scaled(1), *options)


ROWS = [
    on("coverage-many", "", plain, 70, 100),
    on("coverage-many", "--sparse", sparse, 70, 100),
    on("real-cxx", "", repeated, 70, 100),
    on("real-cxx", "--sparse", lambda at, folder: repeated(at, folder, "--sparse"), 70, 100),
    on("pgo-large", "", plain, 25, 40),
    on("mixed-binaries", "", plain, 25, 40),
    on("single", "", plain, 5, 10),
    on("indexed-shards", "", plain, 4, 8),
    on("pgo-large", "show", show, 3, 6),
    on("pgo-large", "text in", text_in, 3, 6),
    on("pgo-large", "text out", text_out, 3, 6),
    Row("two tiny raw files", two_tiny_files, (), 8, 15),
    Row("50,000 tiny raw files, ulimit -n 256", many_small_files),
    on("coverage-many", "cold cache", cold),
]


def own_rows(folder: Path) -> list[Row]:
    def row(name: str, race: Callable[[Places, Path], Race]) -> Row:
        return Row(name, lambda places: race(places, folder))

    return [row("merge", plain), row("merge --sparse", sparse), row("show", show)]
