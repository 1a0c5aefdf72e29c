"""Timing the sides of a race in the same run."""

import os
import resource
import shutil
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .row import Command, Race

SECONDS_PER_TURN = 0.5  # a side runs again and again for this long, and at least once
LONG_RUN = 2.0  # seconds, beside which the start of /usr/bin/time does not count


class CommandFailed(Exception):
    pass


@dataclass
class Side:
    command: Command
    result: Path
    folder: Path | None = None  # whose size is measured in place of memory
    times: list[float] = field(default_factory=list)
    peak_megabytes: float = 0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


def files_in(inputs: Sequence[Path]) -> list[Path]:
    found = (path for top in inputs for path in ([top] if top.is_file() else top.rglob("*")))
    return [path for path in found if path.is_file()]


def read_all(files: Sequence[Path]) -> float:
    """Read the files on all processors and do nothing with them. Returns the seconds taken."""

    def read(share: Sequence[Path]) -> None:
        buffer = bytearray(256 << 10)
        for path in share:
            with path.open("rb", buffering=0) as file:
                while file.readinto(buffer):
                    pass

    threads = len(os.sched_getaffinity(0))
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(read, (files[first::threads] for first in range(threads))))
    return time.perf_counter() - start


def drop_from_cache(files: Sequence[Path]) -> None:
    os.sync()
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def open_files_limit(limit: int | None) -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit or soft, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def run_once(command: Command, race: Race, result: Path) -> float:
    """Each run writes a new file, so that neither side pays for deleting an old one."""
    result.unlink(missing_ok=True)
    for folder in race.folders or ():
        shutil.rmtree(folder, ignore_errors=True)
    words = [str(word) for word in command]
    environment = dict(os.environ)
    log = result.with_name("messages")
    with open(result if race.to_stdout else os.devnull, "wb") as out, log.open("wb") as err:
        streams = [(os.POSIX_SPAWN_DUP2, out.fileno(), 1), (os.POSIX_SPAWN_DUP2, err.fileno(), 2)]
        with open_files_limit(race.max_open_files):
            start = time.perf_counter()
            child = os.posix_spawnp(words[0], words, environment, file_actions=streams)
            _, status = os.waitpid(child, 0)
            seconds = time.perf_counter() - start
    if status:
        raise CommandFailed(f"{words[0]} failed:\n{log.read_text(errors='replace')[:2000]}")
    return seconds


def measure_memory(side: Side, race: Race) -> float:
    """Returns the seconds taken."""
    peak = side.result.with_name("peak")
    seconds = run_once(["/usr/bin/time", "-f", "%M", "-o", peak, *side.command], race, side.result)
    side.peak_megabytes = int(peak.read_text()) * 1024 / 1e6
    return seconds


def size_of(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                size += os.stat(f"{parent}/{name}").st_size
    return size


def peak_disk_megabytes(command: Command, race: Race, result: Path, folder: Path) -> float:
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_once, command, race, result)
        while not running.done():
            start = time.perf_counter()
            peak = max(peak, size_of(folder))
            time.sleep(0.004 + 10 * (time.perf_counter() - start))
        running.result()
    return max(peak, size_of(folder)) / 1e6


def take_turn(side: Side, race: Race, files: Sequence[Path]) -> None:
    if not race.cold:
        read_all(files)
    if not side.times and side.folder:
        side.peak_megabytes = peak_disk_megabytes(side.command, race, side.result, side.folder)
    elif not side.times and (seconds := measure_memory(side, race)) > LONG_RUN and not race.cold:
        side.times.append(seconds)
        return
    end = time.perf_counter() + SECONDS_PER_TURN
    while True:
        if race.cold:
            drop_from_cache(files)
        side.times.append(run_once(side.command, race, side.result))
        if time.perf_counter() > end:
            return


def run_race(race: Race, sides: Sequence[Side], turns: int) -> None:
    """The sides take turns, so that a change in the machine's load hits them all."""
    files = files_in(race.inputs)
    # New files are still on their way to the disk, and the first readers pay for sorting them into
    # the page cache's lists. That must not fall on the first side.
    os.sync()
    read_all(files)
    for _ in range(turns):
        for side in sides:
            take_turn(side, race, files)
