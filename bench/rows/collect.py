"""Running 2,000 short programs, two at a time, and ending up with one profile."""

import os
import random
import shlex
from pathlib import Path

from ..row import PROFMILL, Places, Race, Row
from .instr import PEER, same_content

KIND = None
PROCESSES = 2000
IN_MEMORY = Path(f"/dev/shm/profmill-bench-{os.getpid()}")


def race(places: Places, pattern: str, spool: Path | None = None) -> Race:
    """The peer's side lets the programs write files so named, and then merges those."""
    rng = random.Random(1)
    arguments = places.scratch / "arguments"
    lines = (
        f"{rng.getrandbits(48)} {rng.randint(10, 24)} 300\n"
        for _ in range(places.scaled(PROCESSES))
    )
    arguments.write_text("".join(lines))
    program = places.workloads / "coverage-many" / "bin" / "app"
    tests = ["xargs", "-a", str(arguments), "-L1", "-P2", str(program)]

    raw, spool = places.scratch / "raw", spool or places.scratch / "spool"
    first = shlex.join(["env", f"LLVM_PROFILE_FILE={raw}/{pattern}", *tests])
    then = shlex.join([str(PEER), "merge", str(raw), "-o", str(places.theirs)])
    return Race(
        ours=[PROFMILL, "run", "-o", places.ours, "--spool", spool, "--", *tests],
        theirs=["sh", "-c", f"{first} && {then}"],
        inputs=[],
        agree=same_content,
        folders=(spool, raw),
    )


def row(name: str, pattern: str, *targets: float, spool: Path | None = None) -> Row:
    return Row(name, lambda places: race(places, pattern, spool), ["coverage-many"], *targets)


ROWS = [
    row("run, against a file a process", "%p.profraw", 3),
    row("run, against %2m pools", "%2m.profraw"),
    row("run, --spool in memory, against %2m pools", "%2m.profraw", spool=IN_MEMORY),
]
