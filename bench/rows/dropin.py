"""overlap, order, remapping and supplementing, against llvm-profdata."""

import random
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..row import PROFMILL, Places, Race, Row, on, output_of
from . import instr, sample
from .instr import printing

KIND = None
TRACES, TRACE_LENGTH, FEATURES = 100, 10_000, 60

Contest = Callable[[Places, Path], Race]


def files_of(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())


def same_lines(ours: Path, theirs: Path) -> bool:
    """The peer lists sampled functions of equal weight in the order of its hash table."""
    return sorted(ours.read_bytes().splitlines()) == sorted(theirs.read_bytes().splitlines())


def overlap(places: Places, folder: Path, options: str = "") -> Race:
    race = printing("overlap", files_of(folder)[:2], *options.split())
    return replace(race, agree=same_lines) if "--sample" in options else race


def hot_functions(places: Places, folder: Path) -> Race:
    return printing("show", files_of(folder)[:1], "--hot-func-list")


def instrumented_names(path: Path) -> list[str]:
    shown = output_of(PROFMILL, "show", "--all-functions", path).decode()
    return re.findall(r"(?m)^  ([^ ,]+):$", shown)


def sampled_names(path: Path) -> list[str]:
    return re.findall(r"(?m)^(\S+):\d+:\d+$", output_of(PROFMILL, "merge", "--text", path).decode())


def save(path: Path, lines: Iterable[object]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def order(places: Places, folder: Path) -> Race:
    """Each start-up runs a common part and then some features, with a little jitter."""
    counts = files_of(folder)[0]
    names = instrumented_names(counts)
    rng = random.Random(names[0])
    used = rng.sample(names, min(len(names), 4 * TRACE_LENGTH))
    common, *features = (used[first::FEATURES] for first in range(FEATURES))
    lines: list[object] = [":ir", ":temporal_prof_traces", TRACES, TRACES]
    for _ in range(TRACES):
        rng.shuffle(features)
        steps = [name for part in [common, *features] for name in part if rng.random() < 0.95]
        timed = ((time + rng.gauss(0, 20), name) for time, name in enumerate(steps[:TRACE_LENGTH]))
        lines += [1, ",".join(name for _, name in sorted(timed))]
    traces, profile = save(places.scratch / "traces", lines), places.scratch / "profile"
    output_of(PROFMILL, "merge", counts, traces, "-o", profile)
    return printing("order", [profile])


def rules_for(places: Places, names: Sequence[str]) -> str:
    rules = save(places.scratch / "rules", (f"{name} {name}B5cxx11" for name in names[::3]))
    return f"--remapping-file={rules}"


def same_counts(ours: Path, theirs: Path) -> bool:
    """The peer leaves call targets under their old names."""
    shown = (
        output_of(instr.PEER, "show", "--all-functions", "--counts", path)
        for path in (ours, theirs)
    )
    mine, peer = (sorted(re.split(rb"\n(?!    )", text)) for text in shown)
    return mine == peer


def remap_counts(places: Places, folder: Path) -> Race:
    rules = rules_for(places, instrumented_names(files_of(folder)[0]))
    return replace(instr.merge(places, files_of(folder)[:4], rules), agree=same_counts)


def remap_samples(places: Places, folder: Path) -> Race:
    path = files_of(folder)[0]
    return sample.merge(places, path, rules_for(places, sampled_names(path)))


def supplement(places: Places, folder: Path) -> Race:
    """The training run missed half of the sampled functions, and has others besides."""
    samples = files_of(folder)[0]
    names = sampled_names(samples)
    rng = random.Random(names[0])
    lines: list[object] = [":ir"]
    for name in (f"{name}{copy or ''}" for name in names for copy in range(4)):
        bits, counters = rng.choice([0, 2, 10, 24]), rng.randint(1, 30)
        lines += [name, rng.getrandbits(32), counters]
        lines += [rng.getrandbits(bits) for _ in range(counters)]
    counts = places.scratch / "counts"
    output_of(PROFMILL, "merge", save(places.scratch / "text", lines), "-o", counts)
    race = instr.merge(places, [counts], f"--supplement-instr-with-sample={samples}")
    return replace(race, inputs=[counts, samples])


def row(workload: str, what: str, contest: Contest) -> Row:
    return on(workload, what, contest, 2, 5)


ROWS = [
    row("indexed-shards", "overlap", overlap),
    row("indexed-shards", "overlap by function", partial(overlap, options="--value-cutoff=1")),
    row("pgo-large", "overlap", overlap),
    row("sample-extbinary", "overlap", partial(overlap, options="--sample")),
    row(
        "sample-text", "overlap by function", partial(overlap, options="--sample --value-cutoff=1")
    ),
    row("sample-cs", "overlap", partial(overlap, options="--sample")),
    row("indexed-shards", "show --hot-func-list", hot_functions),
    row("pgo-large", "order", order),
    row("indexed-shards", "--remapping-file", remap_counts),
    row("sample-extbinary", "--remapping-file", remap_samples),
    row("sample-extbinary", "--supplement-instr-with-sample", supplement),
]
