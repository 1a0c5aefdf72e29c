"""Sample profiles, against llvm-profdata."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..row import PROFMILL, Places, Race, Row, on, output_of, same_bytes
from .instr import PEER, printing

KIND = "sample"

Contest = Callable[[Places, Path], Race]


def same_content(ours: Path, theirs: Path) -> bool:
    """As the peer reads them. It writes metadata in the order of its hash table."""
    if same_bytes(ours, theirs):
        return True
    mine, peer = (output_of(PEER, "merge", "--sample", "--text", path) for path in (ours, theirs))
    return mine == peer


def merge(places: Places, inputs: Path, *options: str) -> Race:
    arguments: list[str | Path] = ["merge", "--sample", *options, inputs, "-o"]
    ours, theirs = [PROFMILL, *arguments, places.ours], [PEER, *arguments, places.theirs]
    return Race(ours, theirs, [inputs], same_content)


def first_file(folder: Path) -> Path:
    return min(path for path in folder.rglob("*") if path.is_file())


def convert(places: Places, folder: Path, encoding: str) -> Race:
    return merge(places, first_file(folder), encoding)


def show_file(path: Path, *options: str) -> Race:
    return printing("show", [path], "--sample", *options)


def show(places: Places, folder: Path) -> Race:
    return show_file(first_file(folder))


def show_function(places: Places, folder: Path) -> Race:
    path = places.scratch / "merged"
    output_of(PROFMILL, "merge", folder, "-o", path)
    lines = output_of(PROFMILL, "merge", "--text", path).splitlines()
    headings = [line for line in lines if not line.startswith(b" ")]
    name = headings[len(headings) // 2].rsplit(b":", 2)[0]
    return show_file(path, f"--function={name.decode()}")


def nest(places: Places, folder: Path) -> Race:
    """The peer loses the attributes of a nested profile, unless it writes text."""
    return merge(places, first_file(folder), "--convert-sample-profile-layout=nest", "--text")


def tiny_file(places: Places) -> Race:
    path = places.scratch / "tiny"
    path.write_text("main:30:1\n 1: 10 f:4\n 2.1: f:20\n  1: 20\nf:5:4\n 1: 5\n")
    return merge(places, path)


to_text = partial(convert, encoding="--text")
to_extbinary = partial(convert, encoding="--extbinary")

ROWS = [
    on("sample-text", "", merge, 10, 20),
    on("sample-extbinary", "", merge, 10, 20),
    on("sample-cs", "", merge, 8, 15),
    on("sample-text", "one file to extbinary", to_extbinary, 4, 8),
    on("sample-extbinary", "one file to text", to_text, 4, 8),
    on("sample-cs", "one file to extbinary", to_extbinary, 4, 8),
    on("sample-cs", "one file nested", nest, 4, 8),
    on("sample-text", "show", show, 4, 8),
    on("sample-extbinary", "show", show, 4, 8),
    on("sample-extbinary", "show --function", show_function, 20, 100),
    Row("one tiny sample profile", tiny_file),
]


def own_rows(folder: Path) -> list[Row]:
    def row(name: str, contest: Contest) -> Row:
        return Row(name, lambda places: contest(places, folder))

    return [row("merge", merge), row("one file to text", to_text), row("show", show)]
