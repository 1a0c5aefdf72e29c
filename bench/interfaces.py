"""The same race, with profmill reached by a drop-in name or through its C API."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .row import PROFMILL, ROOT, Places, Race, output_of

API_OPTIONS = {"-o", "--sample", "--sparse", "--text", "--binary", "--extbinary"}


def through_command(race: Race, _: Places) -> Race | None:
    return race


def through_link(race: Race, places: Places) -> Race | None:
    """With the peer's very command line."""
    link = PROFMILL.with_name(Path(race.theirs[0]).name)
    arguments = [places.ours if word == places.theirs else word for word in race.theirs[1:]]
    return replace(race, ours=[link, *arguments]) if link.is_symlink() else None


def through_api(race: Race, places: Places) -> Race | None:
    """Merges that need no more than the API's settings, by a program on the shared library."""
    program, *arguments = race.ours
    if program == PROFMILL and arguments[0] == "merge":
        del arguments[0]
    elif Path(program).name != "merge-fdata":
        return None
    if any(str(word).startswith("-") and word not in API_OPTIONS for word in arguments):
        return None
    program, folder = places.scratch / "merge", PROFMILL.parent
    library = [f"-I{ROOT}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lprofmill"]
    output_of("gcc", "-O2", ROOT / "bench" / "programs" / "merge.c", *library, "-o", program)
    return replace(race, ours=[program, *arguments])


# Each gives None for a race that cannot be run that way.
INTERFACES: dict[str, Callable[[Race, Places], Race | None]] = {
    "command": through_command,
    "link": through_link,
    "api": through_api,
}
