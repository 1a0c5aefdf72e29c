"""What a module in rows/ provides: one Row for each line of the table.

Such a module has `KIND`, the name that --report gives its kind of profile; `ROWS`, for the
generated workloads; and `own_rows(folder)`, for a folder of the user's profiles of that kind.
With a `KIND` of None, it has only the rows.
"""

import filecmp
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROFMILL = ROOT / "build" / "profmill"
LLVM = Path("/usr/lib/llvm-22/bin")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Places:
    workloads: Path
    scratch: Path  # empty at the start of each row
    scale: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def inputs(self, workload: str) -> Path:
        return self.workloads / workload / "inputs"

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder that is made once, and kept beside the workloads."""
        path = self.workloads / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(self.scratch / path.name)
            subprocess.run(["mv", self.scratch / path.name, path], check=True)
        return path

    @property
    def ours(self) -> Path:
        return self.scratch / "ours"

    @property
    def theirs(self) -> Path:
        return self.scratch / "theirs"


@dataclass(frozen=True)
class Race:
    """Two commands, which leave their results in Places.ours and Places.theirs."""

    ours: Command
    theirs: Command
    inputs: Sequence[Path]  # files or folders
    agree: Callable[[Path, Path], bool]
    to_stdout: bool = False  # the result is what they print
    cold: bool = False  # drop the inputs from the page cache before each run
    same_job: bool = True  # else the peer's is only a yardstick, and no drop-in name does ours
    max_open_files: int | None = None
    # Where each side keeps files meanwhile. Their peak size is shown in place of memory.
    folders: tuple[Path, Path] | None = None


@dataclass(frozen=True)
class Row:
    name: str
    prepare: Callable[[Places], Race]
    workloads: Sequence[str] = ()
    floor: float | None = None
    goal: float | None = None


def on(workload: str, what: str, race: Callable[[Places, Path], Race], *targets: float) -> Row:
    """A row for a race on a workload's folder of inputs. `targets` are its floor and goal."""
    name = f"{workload}, {what}" if what else workload
    return Row(name, lambda places: race(places, places.inputs(workload)), [workload], *targets)


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, capture_output=True).stdout


def same_bytes(ours: Path, theirs: Path) -> bool:
    return filecmp.cmp(ours, theirs, shallow=False)
