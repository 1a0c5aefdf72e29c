"""The inputs and outputs that no other row has."""

import shlex
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

from ..row import PROFMILL, Places, Race, Row, on, output_of
from . import instr, sample

KIND = None
LLVMS_GCC = "--gcc --gcov-version=0x3430372a"  # the only version that the peer reads


def packed(places: Places, folder: Path, tool: str) -> Race:
    """The peer's side has to unpack the files first."""
    inputs, unpacked = places.scratch / "packed", places.scratch / "unpacked"
    inputs.mkdir()
    for number, path in zip(range(places.scaled(100)), cycle(sorted(folder.iterdir()))):
        (inputs / str(number)).write_bytes(output_of(tool, "-c", path))
    script = (
        'mkdir -p "$2"; cd "$1"; '
        f'ls | xargs -P "$(nproc)" -I @ sh -c \'{tool} -dc <@ >"$0"/@\' "$2"; '
        f'{shlex.quote(str(instr.PEER))} merge "$2" -o "$3"'
    )
    theirs: list[str | Path] = ["sh", "-ec", script, "sh", inputs, unpacked, places.theirs]
    return replace(instr.merge(places, [inputs]), theirs=theirs)


def show_raw(places: Places, folder: Path) -> Race:
    options = "--all-functions", "--counts", "--ic-targets"
    return instr.printing("show", [min(folder.iterdir())], *options)


def show_summary(places: Places, folder: Path) -> Race:
    return instr.printing("show", [instr.merged(places, folder)], "--detailed-summary", "--topn=10")


def sample_in(places: Places, folder: Path, encoding: str) -> Race:
    path = places.scratch / "encoded"
    output_of(PROFMILL, "merge", *encoding.split(), sample.first_file(folder), "-o", path)
    return sample.merge(places, path)


ROWS: list[Row] = [
    on("real-cxx", "100 files in gzip", lambda places, folder: packed(places, folder, "gzip")),
    on("real-cxx", "100 files in zstd", lambda places, folder: packed(places, folder, "zstd")),
    on("pgo-large", "show a raw file", show_raw),
    on("pgo-large", "show the summary", show_summary),
    on("sample-text", "one file from binary", partial(sample_in, encoding="--binary")),
    on("sample-text", "one file from GCC's format", partial(sample_in, encoding=LLVMS_GCC)),
    on("sample-text", "one file to binary", partial(sample.convert, encoding="--binary")),
]
