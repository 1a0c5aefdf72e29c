"""A race's command for profmill reached by a drop-in name, or through its C API.

Each leaves its result in Places.ours, and is None if the race cannot be run that way.
"""

from collections.abc import Callable
from pathlib import Path

from .row import PROFMILL, ROOT, Command, Places, Race, output_of

API_OPTIONS = {"-o", "--sample", "--sparse", "--text", "--binary", "--extbinary"}


def through_link(race: Race, places: Places) -> Command | None:
    """With the peer's very command line."""
    link = PROFMILL.with_name(Path(race.theirs[0]).name)
    arguments = [places.ours if word == places.theirs else word for word in race.theirs[1:]]
    return [link, *arguments] if race.same_job and link.is_symlink() else None


def through_api(race: Race, places: Places) -> Command | None:
    """Merges that need no more than the API's settings, by a program on the shared library."""
    _, command, *arguments = race.ours
    options = {str(word) for word in arguments if str(word).startswith("-")}
    if command != "merge" or options - API_OPTIONS:
        return None
    program, folder = places.scratch / "merge", PROFMILL.parent
    library = [f"-I{ROOT}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lprofmill"]
    output_of("gcc", "-O2", ROOT / "bench" / "programs" / "merge.c", *library, "-o", program)
    return [program, *arguments]


INTERFACES: dict[str, Callable[[Race, Places], Command | None]] = {
    "Drop-in": through_link,
    "C API": through_api,
}
