"""Seeded random profiles, against an independent sum and against llvm-profdata."""

import random

import pytest
from support.instr_files import Indexed, inputs_of, merge, raw_of
from support.instr_model import CALLS, CONTEXT_SENSITIVE, IR, MEMOPS, UNKNOWN, VTABLES, Record
from support.instr_model import random_program, random_run, sum_of, text_of
from support.tools import profdata, profmill, write

ALL_KINDS = (CALLS, MEMOPS, VTABLES)


def load_address(rng):
    return rng.randrange(1, 256) << 23


@pytest.mark.parametrize("version", range(4, 12))
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [32, 64])
def test_every_raw_layout_adds_up(version, order, bits):
    rng = random.Random(f"{version}{order}{bits}")
    program = random_program(rng, 70, ALL_KINDS[: 2 + (version >= 10)], bitmaps=version >= 9)
    runs = [random_run(rng, program) for _ in range(4)]
    ids = [rng.randbytes(20)] * (version >= 6)
    files = [
        raw_of(run, version, IR, order, bits, load_address(rng), rng.random() < 0.5, ids)
        for run in runs
    ]
    merged = merge(*inputs_of(files[0], files[1], files[2] + bytes(16) + files[3]))
    assert merged.records == sum_of(runs)
    assert merged.ids == (ids if version >= 9 else [])
    assert merged.err == ""


def mixed_inputs(rng, functions, count, flags=IR):
    """Runs of several programs that share functions, in all three formats."""
    pool = random_program(rng, functions, ALL_KINDS, bitmaps=True, hash_bits=61)
    if not flags & CONTEXT_SENSITIVE:
        for record in pool:
            record.hash %= 2**60 if flags else 2**32
    pool += [Record(record.name, record.hash ^ 1, [0]) for record in pool[20:40]]
    programs = [pool[:12] + [r for r in pool[12:] if rng.random() < 0.7] for _ in range(3)]
    runs = [random_run(rng, rng.choice(programs)) for _ in range(count)]
    directives = ["csir"] if flags & CONTEXT_SENSITIVE else ["ir"] if flags else []
    paths = []
    for number, run in enumerate(runs):
        raw = raw_of(run, flags=flags, base=load_address(rng), ids=[bytes([number % 3]) * 20])
        paths.append(write(f"in/{number:02}", raw if number % 3 else text_of(run, *directives)))
        if number % 3 == 1:
            profdata("merge", "--keep-vtable-symbols", paths[-1], "-o", paths[-1])
    return runs, paths


@pytest.mark.parametrize("seed", range(12))
def test_content_equals_llvms(seed):
    flags = (0, IR, IR | CONTEXT_SENSITIVE)[seed % 3]
    runs, _ = mixed_inputs(random.Random(seed), 150, 7, flags)
    options = ["in", "--keep-vtable-symbols"] + ["--sparse"] * (seed % 2)
    ours = merge(*options)
    profdata("merge", "-j=1", *options, "-o", "theirs.profdata")
    theirs = Indexed("theirs.profdata")
    assert ours.records == theirs.records
    assert (ours.flags, ours.summaries, ours.ids) == (theirs.flags, theirs.summaries, theirs.ids)
    assert seed % 2 or ours.records == sum_of(runs)

    # Each tool reads what the other wrote.
    as_text = ["merge", "--text", "--keep-vtable-symbols"]
    assert profdata(*as_text, "out.profdata").out == profmill(*as_text, "theirs.profdata").out


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(3))
def test_bytes_depend_on_neither_order_nor_threads_nor_vector_code(seed):
    rng = random.Random(seed)
    runs, paths = mixed_inputs(rng, 4000, 9)
    weights = [rng.choice([1, 1, 3, 1000]) for _ in paths]
    arguments = [f"--weighted-input={weight},{path}" for weight, path in zip(weights, paths)]
    first = merge("-j=1", *arguments)
    assert first.records == sum_of(runs, weights)
    text = profmill("merge", "--text", "-j=1", *arguments).bytes
    for threads, simd in ((2, "portable"), (3, "avx2"), (8, "")):
        rng.shuffle(arguments)
        assert merge(f"-j={threads}", *arguments, env={"PROFMILL_SIMD": simd}).bytes == first.bytes
        assert profmill("merge", "--text", f"-j={threads}", *arguments).bytes == text


@pytest.mark.parametrize("seed", range(3))
def test_shards_add_up_to_the_whole(seed):
    _, paths = mixed_inputs(random.Random(seed), 200, 8)
    profmill("merge", *paths[:3], "-o", "a.profdata")
    profmill("merge", *paths[3:], "-o", "b.profdata")
    assert merge("a.profdata", "b.profdata").bytes == merge(*paths).bytes


@pytest.mark.parametrize("version", range(4, 14))
def test_every_indexed_version_is_read_by_llvm_and_back(version):
    rng = random.Random(version)
    kinds = ALL_KINDS[: 2 + (version >= 12)]
    run = random_run(rng, random_program(rng, 80, kinds, bitmaps=version >= 12))
    merged = merge(*inputs_of(text_of(run, "ir")), "--indexed-version", version)
    assert (merged.version, merged.records) == (version, sum_of([run]))
    profdata("merge", "out.profdata", "-o", "theirs.profdata")
    assert Indexed("theirs.profdata").records == merged.records
    assert merge("out.profdata").records == merged.records


@pytest.mark.parametrize("seed", range(4))
def test_text_round_trip(seed):
    rng = random.Random(seed)
    run = random_run(rng, random_program(rng, 100, ALL_KINDS, bitmaps=True))
    run += [
        Record("$s4main3fooyyF", 1, [2], bytes(300)),
        Record("caller", 1, [1], sites={CALLS: [[("no record", 5), (UNKNOWN, 4), (UNKNOWN, 3)]]}),
    ]
    (path,) = inputs_of(text_of(run, "ir", "entry_first", "instrument_loop_entries"))
    text = profmill("merge", "--text", "--sparse=false", path).out
    assert "no record:5\n" in text
    assert merge(write("again", text)).bytes == merge(path).bytes


@pytest.mark.threads
def test_more_programs_than_the_layout_cache_holds():
    # Each layout has 4 MB of sums, and all share one function.
    shared = Record("shared", 1, [1] + [0] * 499_998 + [2])
    programs = [raw_of([shared, Record(f"own{number}", 1, [number])]) for number in range(12)]
    paths = inputs_of(*programs)
    counts = merge("-j=3", *paths, *paths).counts()
    assert counts.pop("shared") == [24] + [0] * 499_998 + [48]
    assert counts == {f"own{number}": [2 * number] for number in range(12)}
