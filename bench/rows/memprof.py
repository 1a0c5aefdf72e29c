"""MemProf and correlated profiles, against llvm-profdata.

Their programs are compiled and run here, and kept beside the workloads.
"""

import os
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..row import LLVM, Places, Race, Row, output_of
from .instr import PEER, merge, printing

KIND = None
MEMPROF = ["-O1", "-gmlt", "-fdebug-info-for-profiling", "-fmemory-profile", "-no-pie"]
MEMPROF += ["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
PGO = ["-fprofile-generate", "-mllvm", "-disable-vp"]
LAYERS, WIDTH, ROOTS, RUNS = 12, 500, 200_000, 8


def build(folder: Path, sources: Sequence[Path], flags: Sequence[str]) -> Path:
    def compile_one(number: int) -> Path:
        target = folder / f"{number}.o"
        output_of(LLVM / "clang++", "-w", *flags, "-c", sources[number], "-o", target)
        return target

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, range(len(sources))))
    output_of(LLVM / "clang++", *flags, "-Wl,--build-id", *objects, "-o", folder / "app")
    for each in objects:
        each.unlink()
    return folder / "app"


def layer_source(rng: random.Random, layer: int) -> str:
    """Functions that call one of three in the next layer, some through an inlined one, or stop."""
    text = "extern char *volatile kept;\n"
    for number in range(WIDTH):
        text += f"void f{layer + 1}_{number}(unsigned long);\n"
    for number in range(WIDTH):
        allocate = f"kept = new char[{rng.randrange(8, 200)}]; *kept = 1; delete[] kept;"
        calls = [f"f{layer + 1}_{rng.randrange(WIDTH)}(key / 3);" for _ in range(3)]
        calls = [allocate] * 3 if layer == LAYERS - 1 else calls
        text += f"""static inline void through{layer}_{number}(unsigned long key) {{
  {calls[0]}
}}
void f{layer}_{number}(unsigned long key) {{
  if (key % 23 == 0) {{ {allocate} }}
  else if (key % 3 == 0) through{layer}_{number}(key);
  else if (key % 3 == 1) {{ {calls[1]} kept = 0; }}
  else {{ {calls[2]} }}
}}
"""
    return text


def main_source() -> str:
    roots = [f"f0_{number}" for number in range(20)]
    return f"""#include <cstdlib>
char *volatile kept;
{"".join(f"void {root}(unsigned long);" for root in roots)}
int main(int, char **argv) {{
  void (*roots[])(unsigned long) = {{{", ".join(roots)}}};
  srandom(atoi(argv[1]));
  for (int left = atoi(argv[2]); left; left--)
    roots[random() % {len(roots)}](random());
}}
"""


def heap_profiles(places: Places) -> Path:
    """A folder with `app`, `large` from one long run, and short ones in `runs`."""

    def record(app: Path, to: Path, key: int, roots: int) -> None:
        with to.open("wb") as output:
            command: list[str | Path] = [app, str(key), str(roots)]
            env = {"MEMPROF_OPTIONS": "log_path=stdout"}
            subprocess.run(command, stdout=output, env=env, check=True)

    def make(folder: Path) -> None:
        rng = random.Random(places.workloads.name)  # which holds the seed
        (folder / "runs").mkdir(parents=True)
        texts = [main_source(), *(layer_source(rng, layer) for layer in range(LAYERS))]
        sources = [folder / f"{number}.cc" for number in range(len(texts))]
        for source, text in zip(sources, texts):
            source.write_text(text)
        app = build(folder, sources, MEMPROF)
        record(app, folder / "large", RUNS, places.scaled(ROOTS))
        for number in range(RUNS):
            record(app, folder / "runs" / str(number), number, places.scaled(ROOTS // RUNS))

    return places.kept("memprof/heap", make)


def entries(path: Path) -> tuple[Counter[bytes], set[bytes]]:
    """As the peer reads them: each function's contexts, and its distinct calls."""
    allocations, calls = Counter[bytes](), set[bytes]()
    shown = output_of(PEER, "show", "--memory", path).removesuffix(b"...\n")
    for record in shown.split(b"  - GUID:")[1:]:
        function, *parts = re.sub(rb"    \w+Sites:\n", b"", record).split(b"\n      - ")
        for part in (function + part.rstrip() for part in parts):
            if b"Frames:" in part:
                calls.add(part)
            else:
                allocations[part] += 1
    return allocations, calls


def heap_merge(places: Places, inputs: Sequence[Path], *options: str) -> Race:
    race = merge(places, inputs, *options)
    return replace(race, agree=lambda ours, theirs: entries(ours) == entries(theirs))


def program_option(places: Places) -> str:
    return f"--profiled-binary={heap_profiles(places) / 'app'}"


def raw_in(*options: str) -> Callable[[Places], Race]:
    return lambda places: heap_merge(
        places, [heap_profiles(places) / "large"], program_option(places), *options
    )


def several_runs(places: Places) -> Race:
    """The peer keeps one input for each thread, and only the first input's calls."""
    runs = sorted((heap_profiles(places) / "runs").iterdir())
    race = merge(places, runs, program_option(places))
    return replace(
        race,
        theirs=[*race.theirs, "-j", str(len(runs))],
        agree=lambda ours, theirs: entries(ours)[0] == entries(theirs)[0],
    )


def indexed(places: Places, raw: str) -> Path:
    path = places.scratch / "indexed"
    output_of(PEER, "merge", program_option(places), heap_profiles(places) / raw, "-o", path)
    return path


def yaml_in(places: Places) -> Race:
    path = places.scratch / "yaml"
    output_of(PEER, "show", "--memory", indexed(places, "runs/0"), "-o", path)
    return heap_merge(places, [path])


def show(profile: Path, *options: str) -> Race:
    return printing("show", [profile], "--memory", *options)


def correlated(
    workload: str, mode: str, flags: Sequence[str], reach: tuple[int, int], *targets: float
) -> Row:
    """The workload's program, built to write only its counters, and run as often."""
    option = {"binary": "--binary-file", "debug-info": "--debug-info"}[mode]

    def prepare(places: Places) -> Race:
        def make(folder: Path) -> None:
            folder.mkdir()
            sources = sorted((places.workloads / workload / "src").rglob("*.cpp"))
            debug = ["-g"] if mode == "debug-info" else []
            app = build(folder, sources, [*flags, *debug, "-mllvm", f"-profile-correlate={mode}"])
            rng = random.Random(workload)
            for number, _ in enumerate(places.inputs(workload).iterdir()):
                arguments = [str(rng.getrandbits(48)), str(rng.randint(*reach)), "300"]
                env = {"LLVM_PROFILE_FILE": str(folder / "inputs" / f"{number}.proflite")}
                subprocess.run([app, *arguments], env=env, check=True, capture_output=True)

        folder = places.kept(f"correlated/{workload}-{mode}", make)
        return merge(places, [folder / "inputs"], f"{option}={folder / 'app'}")

    return Row(f"{workload}, {option}", prepare, [workload], *targets)


def heap_row(what: str, prepare: Callable[[Places], Race]) -> Row:
    return Row(f"MemProf, {what}", prepare, (), 2, 5)


ROWS = [
    heap_row("raw in", raw_in()),
    heap_row("raw in, version 2", raw_in("--memprof-version=2")),
    heap_row("raw in, version 4, full", raw_in("--memprof-version=4", "--memprof-full-schema")),
    heap_row(f"{RUNS} runs", several_runs),
    heap_row("YAML in", yaml_in),
    heap_row("show raw", lambda at: show(heap_profiles(at) / "runs/0", program_option(at))),
    heap_row("show indexed", lambda at: show(indexed(at, "runs/0"))),
    correlated("coverage-many", "binary", COVERAGE, (10, 24), 70, 100),
    correlated("coverage-many", "debug-info", COVERAGE, (10, 24), 70, 100),
    correlated("pgo-large", "binary", PGO, (30, 42), 25, 40),
    correlated("pgo-large", "debug-info", PGO, (30, 42), 25, 40),
]
