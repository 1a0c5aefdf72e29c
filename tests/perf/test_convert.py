"""--to fdata and --to sample, against perf2bolt and llvm-profgen."""

import platform
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from support.perfdata import (
    BRANCHES,
    CHAIN,
    ID,
    PROGRAMS,
    RAW,
    USUAL,
    Event,
    Program,
    Recording,
    build,
    instructions,
)
from support.sample_model import sections, theirs
from support.tools import llvm, profmill, run, write

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it steps through x86 code")

FOR_PROFILING = ("-g", "-fdebug-info-for-profiling")
BUILDS = {
    "dwarf-4": lambda: build(*FOR_PROFILING, "-gdwarf-4", "-no-pie"),
    "dwarf-5, lld, pie": lambda: build(*FOR_PROFILING, "-gdwarf-5", "-O3", "-fuse-ld=lld"),
    "gcc": lambda: build("-g", "-gz", compiler="gcc"),
}


def trace(program):
    """The link-time address of each instruction that runs; None for those of other files."""
    loaded, maps = program.steps("60"), program.path.with_name("maps.txt")
    first = next(line for line in open(maps) if line.endswith(f"{program.path}\n"))
    bias = int(first.split("-")[0], 16) * program.is_relocatable
    steps = (address - bias for address in loaded)
    return [address if address in program.code else None for address in steps]


def with_samples(program, fields=USUAL, steps=None):
    recording = Recording([Event(fields=fields)])
    bias = recording.load(program)
    for address in (steps or trace(program))[::3]:
        recording.sample(bias + address if address else 0x1000, period=7)
    return recording


def with_branches(program, event=Event(fields=USUAL | BRANCHES), order="<", steps=None):
    recording = Recording([event], order)
    bias, outside = recording.load(program), 0x6000_0000_0000
    ordered = sorted(program.code)
    following = dict(zip(ordered, ordered[1:]))
    steps, chance = steps or trace(program), random.Random(1)
    taken = [
        (bias + a if a else outside, bias + b if b else outside + 64, chance.random() < 0.1)
        for a, b in zip(steps, steps[1:])
        if a != b and (not a or b != following.get(a) or "jmp" in program.code[a])
    ]
    for end in range(16, len(taken), 5):
        recording.sample(taken[end - 1][1], branches=taken[end - 16 : end][::-1])
    return recording


def convert(to, program, *arguments, **options):
    return profmill("merge", "--to", to, "--binary-file", program.path, *arguments, **options)


def perf2bolt(program, *options):
    run(llvm("perf2bolt"), *options, "-p", "a.data", "-o", "theirs.fdata", program.path)
    return sorted(Path("theirs.fdata").read_text().splitlines())


def profgen(program, *options):
    run(llvm("llvm-profgen"), f"--binary={program.path}", *options, "--output=theirs.prof")
    return theirs("theirs.prof")


def profgen_of_samples(program, steps):
    hits = Counter(address for address in steps[::3] if address)
    ranges = "".join(f"{address:x}-{address:x}:{count}\n" for address, count in hits.items())
    write("ranges.txt", f"{len(hits)}\n{ranges}0\n")
    return profgen(program, "--unsymbolized-profile=ranges.txt", "--use-offset=0")


@pytest.mark.parametrize("how", BUILDS)
def test_plain_samples(how):
    program = BUILDS[how]()
    steps = trace(program)
    with_samples(program, steps=steps).save()
    fdata = convert("fdata", program, "a.data").out
    assert fdata.startswith("no_lbr cycles:\n") and "helper/2" in fdata
    assert sorted(fdata.splitlines()) == perf2bolt(program, "--ba")

    convert("sample", program, "a.data", "-o", "ours.prof")
    assert theirs("ours.prof") == profgen_of_samples(program, steps)
    assert re.search(r"^  \d.*: scramble:", theirs("ours.prof"), re.M)

    with_samples(program, USUAL | CHAIN, steps).save("chains.data")
    assert convert("fdata", program, "chains.data").out == fdata


@pytest.mark.threads
@pytest.mark.parametrize("how", BUILDS)
def test_branch_stacks(how):
    program = BUILDS[how]()
    with_branches(program).save()
    fdata = convert("fdata", program, "a.data", "-j4").out
    assert len(fdata.splitlines()) > 40
    assert sorted(fdata.splitlines()) == perf2bolt(program)

    convert("sample", program, "a.data", "-o", "ours.prof", "-j4")
    assert theirs("ours.prof") == profgen(program, "--perfdata=a.data")
    assert re.search(r": \d+ choose:\d+ ", theirs("ours.prof"))


def test_templates_and_virtual_calls():
    program = build(*FOR_PROFILING, compiler=llvm("clang++"), sources=["objects.cc"])
    with_branches(program).save()
    assert sorted(convert("fdata", program, "a.data").out.splitlines()) == perf2bolt(program)
    convert("sample", program, "a.data", "-o", "ours.prof")
    assert theirs("ours.prof") == profgen(program, "--perfdata=a.data")
    assert re.search(r"PolygonILi3EE4areaEv:\d+ \w+PolygonILi6EE4areaEv:", theirs("ours.prof"))


def walk_at_random(program, name):
    """The steps of some runs of an AArch64 program, which cannot run here."""
    chance, steps, returns = random.Random(1), [program[name]], []
    while len(steps) < 20_000:
        mnemonic = program.code[steps[-1]].split()[0]
        target = re.search(r"0x(\w+) <", program.code[steps[-1]])
        after = steps[-1] + 4
        if mnemonic in ("ret", "br", "brk"):
            steps += [returns.pop()] if returns else [None, program[name]]
        elif mnemonic == "blr":
            steps += [None, after]
        elif mnemonic == "bl":
            returns.append(after)
            steps.append(int(target[1], 16))
        elif mnemonic == "b" or re.match(r"b\.|[ct]bn?z", mnemonic) and chance.random() < 0.5:
            steps.append(int(target[1], 16))
        else:
            steps.append(after)
    return steps


def test_branch_stacks_of_aarch64(monkeypatch):
    monkeypatch.setenv("CMAKE_OBJDUMP", str(llvm("llvm-objdump")))
    options = ("--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-Wl,-eother")
    program = build(*FOR_PROFILING, *options, sources=["other.c"])
    listing = run(llvm("llvm-objdump"), "-d", "--no-show-raw-insn", program.path).out
    program.code = instructions(listing)
    with_branches(program, steps=walk_at_random(program, "other")).save()
    fdata = sorted(convert("fdata", program, "a.data").out.splitlines())
    assert len(fdata) > 5 and fdata == perf2bolt(program)
    convert("sample", program, "a.data", "-o", "ours.prof")
    assert theirs("ours.prof") == profgen(program, "--perfdata=a.data")


def test_layouts_of_branch_stacks(work):
    steps = trace(work)
    expected = convert("fdata", work, with_branches(work, steps=steps).save()).out
    event = Event(fields=USUAL | CHAIN | RAW | BRANCHES, branch_type=8 | 1 << 17)
    for order in "<>":
        assert (
            convert("fdata", work, with_branches(work, event, order, steps).save()).out == expected
        )
    calls_only = Event(fields=USUAL | BRANCHES, branch_type=1 << 11)
    result = convert("fdata", work, with_branches(work, calls_only, steps=steps).save())
    assert result.out.startswith("no_lbr")


@pytest.mark.parametrize("record", [with_samples, with_branches])
def test_bolt_and_clang_use_the_profiles(record):
    program = build(*FOR_PROFILING, "-Wl,--emit-relocs")
    record(program).save()
    convert("fdata", program, "a.data", "-o", "a.fdata")
    log = run(
        llvm("llvm-bolt"), program.path, "-data=a.fdata", "-reorder-blocks=ext-tsp", "-o", "b"
    )
    assert int(re.search(r"(\d+) out of \d+ functions.*non-empty", log.out)[1]) >= 7
    assert "invalid" not in log.out + log.err
    assert run("./b").out == run(program.path).out
    assert (
        "BOLT has rewritten it"
        in convert("fdata", Program("b"), with_samples_in("b"), status=1).err
    )

    convert("sample", program, "a.data", "-o", "a.prof")
    options = (
        "-O2",
        *FOR_PROFILING,
        "-fprofile-sample-use=a.prof",
        "-Rpass-analysis=sample-profile",
    )
    remarks = run(llvm("clang"), *options, "-c", PROGRAMS / "work.c").err
    assert len(re.findall(r"Applied [1-9]\d* samples", remarks)) > 20


def with_samples_in(path):
    program = Program(path)
    return with_samples(program, steps=[program["main"]]).save("small.data")


@pytest.mark.parametrize(
    "options",
    [
        ("-gsplit-dwarf",),
        ("-gline-tables-only", "-gdwarf64"),
        ("-mllvm", "-enable-fs-discriminator"),
        ("-ffunction-sections", "-Wl,--gc-sections", "dead.c"),
    ],
    ids=lambda options: options[-1],
)
def test_sorts_of_debug_information(options):
    # The linker drops this, and its lines then claim the addresses from 0 past the real code.
    write("dead.c", "void dead(volatile int *p) {\n" + "*p += 1;\n" * 3000 + "}\n")
    program = build(*FOR_PROFILING, *options)
    steps = [address for address in program.code for _ in range(3 + address % 7)]
    convert("sample", program, with_samples(program, steps=steps).save(), "-o", "ours.prof")
    if "dead.c" in options:
        expected = build(*FOR_PROFILING, *options[:-1], name="clean")
        assert expected.symbols == program.symbols
        program = expected
    assert theirs("ours.prof") == profgen_of_samples(program, steps)
    flags = [sections(f"{side}.prof") for side in ("ours", "theirs")]
    assert ("fs-discriminator" in flags[0]) == ("fs-discriminator" in flags[1])


def test_separate_and_missing_debug_information():
    program = build(*FOR_PROFILING)
    recording = with_samples_in("work")
    expected = convert("sample", program, recording, "--text").out
    assert expected.startswith("main:")
    run("objcopy", "--only-keep-debug", "work", "work.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=work.debug", "work")
    assert convert("sample", program, recording, "--text").out == expected
    Path("work.debug").unlink()
    assert "it has no DWARF" in convert("sample", program, recording, status=1).err
    assert (
        "left out 1 sample in code that has no symbol" in convert("fdata", program, recording).err
    )

    program = build("-g", "-gsplit-dwarf")
    for path in Path().glob("*.dwo"):
        path.unlink()
    assert ".dwo files cannot" in convert("sample", program, with_samples_in("work"), status=1).err
    program = build("-g", "-fpseudo-probe-for-profiling")
    assert "pseudo probes" in convert("sample", program, with_samples_in("work"), status=1).err


def test_the_head_of_the_plt_has_bolts_name():
    program = build()
    sections = run("readelf", "-SW", program.path).out
    head = int(re.search(r" \.plt +PROGBITS +(\w+)", sections)[1], 16)
    recording = Recording([Event(fields=USUAL)])
    recording.sample(recording.load(program) + head + 6)
    result = convert("fdata", program, recording.save())
    assert "1 __BOLT_PSEUDO_.plt 6 1" in result.out and result.err == ""
    assert sorted(result.out.splitlines()) == perf2bolt(program, "--ba")

    recording = Recording([Event(fields=USUAL | BRANCHES)])
    start = recording.load(program) + head
    recording.sample(start, branches=[(start + 16 + 11, start, False)])
    fdata = convert("fdata", program, recording.save()).out
    assert "@PLT b 1 __BOLT_PSEUDO_.plt 0" in fdata
    assert sorted(fdata.splitlines()) == perf2bolt(program)


def test_branches_without_symbols_are_reported():
    program = build()
    recording = Recording([Event(fields=USUAL | BRANCHES)])
    main = recording.load(program) + program["main"]
    recording.sample(main, branches=[(main + 1, main, False)] * 3)
    run("objcopy", "--strip-all", program.path)
    result = convert("fdata", program, recording.save())
    assert "left out 3 samples in code that has no symbol" in result.err


def test_weights_events_and_filters(work):
    recording = Recording([Event(name, USUAL | ID) for name in ("cycles", "misses")])
    bias = recording.load(work)
    for name, event in [("main", 0), ("main", 1), ("other", 1)]:
        recording.sample(bias + work[name], event=event)
    recording.save()
    both = convert("fdata", work, "a.data", "--weighted-input=4,a.data")
    assert both.out == "no_lbr cycles: misses:\n1 main 0 10\n1 other 0 5\n"
    assert "2 events are added up" in both.err
    one = convert("fdata", work, "a.data", "--event=cycles")
    assert (one.out, one.err) == ("no_lbr cycles:\n1 main 0 1\n", "")
    for to, *options in ["fdata"], ["sample", "--text"]:
        filtered = convert(to, work, "a.data", "--function=other", *options).out
        assert "other" in filtered and "main" not in filtered
    assert "only cycles, misses" in convert("fdata", work, "a.data", "--event=x", status=1).err


def test_branch_stacks_of_several_events(work):
    recording = Recording([Event(name, USUAL | ID | BRANCHES) for name in ("a", "b", "idle")])
    main = recording.load(work) + work["main"]
    for event, address in [(0, main), (1, main), (0, main), (2, 0x1000)]:
        recording.sample(address, event=event, branches=[(0x1000, address, False)])
    both = convert("fdata", work, recording.save())
    assert both.out == "0 [unknown] 0 1 main 0 0 3\n" and "2 events are added up" in both.err
    assert convert("fdata", work, "a.data", "--event=b").err == ""


def test_only_the_recorded_program_is_used(work):
    recording = with_samples_in(work.path)
    rebuilt = build("-O1")
    assert work.build_id.hex() in convert("fdata", rebuilt, recording, status=1).err
    assert (
        "no process in it ran" in convert("fdata", build("-O1", name="x"), recording, status=1).err
    )
    write("renamed", work.path.read_bytes())
    assert convert("fdata", Program("renamed"), recording).out == "no_lbr cycles:\n1 main 0 1\n"


def test_wrong_uses(work):
    recording = with_samples_in(work.path)
    profmill("merge", recording, "-o", "a.lntprof")
    assert "only recordings" in convert("fdata", work, "a.lntprof", status=1).err
    assert "needs --binary-file" in profmill("merge", "--to=fdata", recording, status=1).err
    assert "needs --to" in profmill("merge", "--binary-file", work.path, recording, status=1).err
    assert "--min-percent" in convert("fdata", work, recording, "--min-percent=1", status=1).err
    result = profmill("merge", "--to=fdata", "--binary-file", recording, recording, status=1)
    assert "not an ELF file" in result.err
