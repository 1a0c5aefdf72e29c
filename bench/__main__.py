"""Time profmill against its peers, and check that the results agree."""

import argparse
import importlib
import json
import pkgutil
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from . import rows
from .interfaces import INTERFACES
from .row import PROFMILL, ROOT, Places, Race, Row, same_bytes
from .timing import CommandFailed, Side, files_in, read_all, run_race

GENERATOR = ROOT.parent / "shared" / "workloads" / "make-workloads"
COLUMNS = ("Work", "Peer", "profmill", "Ratio", "Floor / goal", "Reading", "Peak MB", *INTERFACES)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="your own profiles, in place of the workloads")
    add("--only", default="", metavar="REGEX", help="run only the rows so named")
    add("--turns", type=int, default=3, help="that each side gets (default: 3)")
    add("--seed", type=int, default=1, help="of the workloads (default: 1)")
    add("--scale", type=float, default=1.0, help="their size (default: 1)")
    add("--workloads", type=Path, metavar="DIR", help="where they are kept (default: in build)")
    return parser.parse_args()


def row_modules() -> list[ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(rows.__path__))
    return [importlib.import_module(f"{rows.__name__}.{name}") for name in names]


def own_rows(folder: Path) -> list[Row]:
    command: list[str | Path] = [PROFMILL, "merge", folder, "-o", "/dev/null", "--report", "-"]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"bench: profmill cannot merge {folder}")
    kind = json.loads(done.stdout)["kind"]
    return [
        row for module in row_modules() if module.KIND == kind for row in module.own_rows(folder)
    ]


def make_workloads(chosen: list[Row], folder: Path, arguments: argparse.Namespace) -> None:
    names = sorted({name for row in chosen for name in row.workloads})
    if not names:
        return
    if not GENERATOR.exists():
        sys.exit("bench: the workload generator is not beside this checkout; name a folder instead")
    options = [
        f"--seed={arguments.seed}",
        f"--scale={arguments.scale}",
        f"--only={','.join(names)}",
    ]
    if subprocess.run([sys.executable, GENERATOR, folder, *options], stdout=sys.stderr).returncode:
        sys.exit("bench: the workloads could not be made")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def reading_time(race: Race) -> float | None:
    """Python's own cost for each file would be most of the time for small ones."""
    files = files_in(race.inputs)
    is_large = sum(path.stat().st_size for path in files) > len(files) * 1e6
    return min(read_all(files) for _ in range(5)) if is_large and not race.cold else None


def measure(row: Row, places: Places, turns: int) -> tuple[list[str], bool]:
    """The row's cells, and whether all results agree."""
    race = row.prepare(places)
    folders = race.folders or (None, None)
    ours, theirs = Side(race.ours, places.ours, folders[0]), Side(
        race.theirs, places.theirs, folders[1]
    )
    others = {
        name: Side(
            [places.scratch / name if word == places.ours else word for word in command],
            places.scratch / name,
        )
        for name, interface in INTERFACES.items()
        if (command := interface(race, places))
    }
    run_race(race, [ours, *others.values(), theirs], turns)
    agree = race.agree(ours.result, theirs.result) and all(
        same_bytes(side.result, ours.result) or race.agree(side.result, theirs.result)
        for side in others.values()
    )
    ratio, reading = theirs.seconds / ours.seconds, reading_time(race)
    below = " (below the floor)" if row.floor and ratio < row.floor else ""
    return [
        row.name,
        duration(theirs.seconds),
        duration(ours.seconds),
        f"{ratio:.1f}x{below}",
        " / ".join(f"{target:g}" for target in (row.floor, row.goal) if target),
        f"{reading / ours.seconds:.0%}" if reading else "",
        f"{ours.peak_megabytes:.0f} / {theirs.peak_megabytes:.0f}"
        + " on disk" * bool(race.folders),
        *(
            f"{theirs.seconds / others[name].seconds:.1f}x" if name in others else ""
            for name in INTERFACES
        ),
        "agree" if agree else "DIFFER",
    ], agree


def print_cells(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> int:
    arguments = parse_arguments()
    if arguments.folder:
        known = own_rows(arguments.folder.resolve())
    else:
        known = [row for module in row_modules() for row in module.ROWS]
    chosen = [row for row in known if re.search(arguments.only, row.name)]
    if not chosen:
        sys.exit("bench: there is no such row")
    default = ROOT / "build" / "workloads" / f"seed-{arguments.seed}-scale-{arguments.scale:g}"
    workloads = (arguments.workloads or default).resolve()
    make_workloads(chosen, workloads, arguments)

    print_cells([*COLUMNS, "Results"])
    print_cells(["---"] * (len(COLUMNS) + 1))
    all_agree = True
    for row in chosen:
        with tempfile.TemporaryDirectory(dir=ROOT / "build", prefix="bench-") as scratch:
            try:
                places = Places(workloads, Path(scratch), arguments.scale)
                cells, agree = measure(row, places, arguments.turns)
                print_cells(cells)
            except CommandFailed as failure:
                print(f"bench: {row.name}: {failure}", file=sys.stderr)
                agree = False
        all_agree &= agree
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
