"""Raw MemProf profiles of real programs, against llvm-profdata and clang."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest
from support.heap_model import Dump, entries_of, parts_of
from support.perfdata import Program
from support.tools import llvm, profdata, profmill, run, starve, write

SOURCE = Path(__file__).parent / "programs" / "heap.cc"
FLAGS = ["-O1", "-gmlt", "-fdebug-info-for-profiling", "-fno-omit-frame-pointer"]
PROGRAM = "--profiled-binary=app"


def build(*flags, version=22, name="app"):
    clang = llvm("clang++", version)
    run(clang, *FLAGS, "-fmemory-profile", "-Wl,--build-id", *flags, SOURCE, "-o", name)


def record(name="raw", *arguments):
    run("./app", *arguments, env={"MEMPROF_OPTIONS": "log_path=dump"})
    return next(Path().glob("dump.*")).rename(name)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("heap") / "app"
    build(name=path)
    return path


@pytest.fixture
def raw(built):
    shutil.copy(built, "app")
    return record()


def shown(*arguments, tool=profdata):
    """Less the one field that is an address in the tool's own memory."""
    text = tool("show", "--memory", *arguments).out
    return re.sub(r"AccessHistogram: +\d+", "AccessHistogram", text)


def merged(*arguments, tool=profmill):
    tool("merge", PROGRAM, *arguments, "-o", "out")
    return shown("out")


def check_against_the_peer(path, *options):
    assert shown(PROGRAM, path, tool=profmill) == shown(PROGRAM, path)
    ours, theirs = (merged(path, *options, tool=tool) for tool in (profmill, profdata))
    assert parts_of(ours)[0] == parts_of(theirs)[0]
    allocations, calls = entries_of(theirs)
    assert allocations and entries_of(ours) == (allocations, dict.fromkeys(calls, 1))


@pytest.mark.parametrize(
    "version, flags",
    [
        (22, ["-O0"]),
        (22, ["-O2", "-g"]),
        (22, ["-gdwarf-4", "-gz", "-no-pie"]),
        (22, ["-gsplit-dwarf", "-g"]),
        (22, ["-flto=thin", "-fuse-ld=lld", "-Wl,--no-rosegment", "-O2"]),
        (22, ["-funique-internal-linkage-names"]),
        (19, []),
    ],
    ids=str,
)
def test_real_programs_agree_with_the_peer(version, flags):
    build(*flags, version=version)
    check_against_the_peer(record(), "--memprof-full-schema")


@pytest.mark.parametrize("version", [19, 22])
def test_histograms_are_shown_and_their_loss_is_told(version):
    build("-mllvm", "-memprof-histogram", version=version)
    once = record().read_bytes()
    text = shown(PROGRAM, "raw", tool=profmill)
    assert text == shown(PROGRAM, "raw")
    twice = shown(PROGRAM, write("twice", once * 2), tool=profmill)
    single, double = (" ".join(re.findall("Values: (.*)", each)).split() for each in (text, twice))
    assert any(map(int, single)) or version == 19  # whose runtime leaves them zero
    assert single and [str(2 * int(count)) for count in single] == double
    assert "raw: left out its access histograms" in profmill("merge", PROGRAM, "raw").err


@pytest.mark.parametrize("version", [3, 4, 5])
def test_random_stacks_in_several_dumps_agree_with_the_peer(raw, version):
    rng = random.Random(version)
    dump = Dump(raw.read_bytes())
    addresses = sorted({address for stack in dump.stacks.values() for address in stack})
    stacks = {key: rng.choices(addresses, k=rng.randrange(1, 7)) for key in range(1, 200)}
    content = b""
    for _ in range(3):
        dump.version, dump.stacks = version, {key: stacks[key] for key in rng.sample([*stacks], 90)}
        # The peer drops the four counts of processors and overlaps of all dumps but the first.
        dump.blocks = [
            (key, [0 if 14 <= n < 18 or n > 24 else rng.randrange(1, 4) for n in range(27)])
            for key in rng.sample([*dump.stacks], 80)
        ]
        content += bytes(dump)
    check_against_the_peer(write("dumps", content), f"--memprof-version={version - 1}")


def test_later_dumps_keep_their_counts_of_migrations(raw):
    dump = Dump(raw.read_bytes())
    for _, fields in dump.blocks:
        fields[14] = 3
    text = shown(PROGRAM, write("twice", bytes(dump) * 2), tool=profmill)
    assert set(re.findall(r"NumMigratedCpu: (\d+)", text)) == {"6"}


def test_code_that_lld_does_not_align_to_a_page_is_found(raw):
    expected = entries_of(merged(raw))[1]
    build("-fuse-ld=lld")
    assert entries_of(merged(record()))[1] == expected


def test_a_separate_debug_file_is_found(raw):
    expected = merged(raw)
    run("objcopy", "--only-keep-debug", "app", "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    assert merged(raw) == expected
    Path("app.debug").unlink()
    assert "app: it has no DWARF" in profmill("merge", PROGRAM, raw, status=1).err


def test_frames_of_the_runtime_are_left_out(raw):
    assert "_ZL7descendi" in shown(PROGRAM, raw, tool=profmill)
    wrapper = "#include <cstdlib>\nvoid *wrap() { void *volatile p = malloc(9); return p; }\n"
    write("memprof_new_delete.cpp", wrapper)
    write("user.cc", "void *wrap();\nvoid *used = wrap();\n")
    build("memprof_new_delete.cpp", "user.cc")
    check_against_the_peer(record())
    text = shown(PROGRAM, "raw", tool=profmill)
    assert "_Z4wrapv" not in text and "TotalSize: 9\n" in text


@pytest.mark.threads
def test_every_run_counts(raw):
    runs = [raw, record("longer", "x"), record("longest", "x", "y")]
    alone = [entries_of(merged(each, tool=profdata)) for each in runs]
    allocations, calls = entries_of(merged(*runs, "-j3"))
    assert allocations == alone[0][0] + alone[1][0] + alone[2][0]
    assert calls == dict.fromkeys(alone[2][1], 1) and len(calls) > len(alone[0][1])
    assert profmill("merge", PROGRAM, *runs[::-1], "-j1").bytes == Path("out").read_bytes()


@pytest.mark.parametrize(
    "version, options",
    [(22, []), (22, ["--memprof-version=2"]), (22, ["--memprof-version=4"]), (19, [])],
    ids=str,
)
def test_clang_finds_the_cold_context(version, options):
    build(version=version)
    profmill("merge", PROGRAM, record(), *options, "-o", "ours")
    theirs = options or ["--memprof-version=3"]
    profdata("merge", PROGRAM, "raw", *theirs, "-o", "theirs", version=version)
    flags = [*FLAGS, "-mllvm", "-memprof-ave-lifetime-cold-threshold=0", "-S", "-emit-llvm", "-o-"]
    ours, expected = (
        run(llvm("clang++", version), *flags, f"-fmemory-profile-use={name}", SOURCE).out
        for name in ("ours", "theirs")
    )
    assert ours == expected and "!memprof" in ours and '!"cold"' in ours and '!"notcold"' in ours


def test_clang_uses_counts_and_memprof_data_from_one_file(raw):
    run(llvm("clang++"), *FLAGS, "-fprofile-generate", SOURCE, "-o", "counting")
    run("./counting", env={"LLVM_PROFILE_FILE": "counts"})
    assert profmill("merge", PROGRAM, raw, "counts", "-o", "out").err == ""
    use = ["-fprofile-use=out", "-fmemory-profile-use=out", "-Werror", "-S", "-emit-llvm", "-o-"]
    code = run(llvm("clang++"), *FLAGS, *use, SOURCE).out
    assert "function_entry_count" in code and "!callsite" in code


def test_random_hotness_is_the_peers(raw):
    options = [raw, "--memprof-random-hotness", "--memprof-random-hotness-seed=1"]
    assert parts_of(merged(*options)) == parts_of(merged(*options, tool=profdata))


def test_names_can_be_demangled(raw):
    assert "SymbolName: descend(int)\n" in profmill("show", PROGRAM, raw, "--demangle").out


def test_a_missing_or_wrong_program_is_named(raw):
    build_id = Program("app").build_id.hex()
    assert build_id
    error = profmill("merge", raw, status=1).err
    assert "Path to profiled binary is empty" in error and build_id in error
    error = profmill("merge", raw, "--profiled-binary=/bin/true", status=1).err
    assert "No matching executable segments found in binary /bin/true" in error
    assert build_id in error
    assert "nowhere: No such" in profmill("merge", raw, "--profiled-binary=nowhere", status=1).err
    run("objcopy", "--remove-section=.note.gnu.build-id", "app")
    assert "No build id found in binary app" in profmill("merge", raw, PROGRAM, status=1).err


def test_a_bad_file_adds_nothing(raw):
    whole = raw.read_bytes()
    foreign, unlisted, moved, old = (Dump(whole) for _ in range(4))
    foreign.stacks = dict.fromkeys(foreign.stacks, [1])
    unlisted.stacks.popitem()
    moved.stacks = {key: stack[2:] for key, stack in moved.stacks.items()}
    old.version = 2
    expected = profmill("merge", PROGRAM, raw).bytes
    for content, message in [
        (bytes(foreign), "no entries in callstack map after symbolization"),
        (bytes(unlisted), "does not contain id at byte"),
        (whole + bytes(moved), "different call stack for same id"),
        (whole + whole[:56] + b"\1" + whole[57:], "different segment information"),
        (bytes(old), "raw MemProf version 2; versions 3 to 5 are read"),
        (whole[:-1], "truncated profile data"),
        (whole + bytes(48), "no MemProf dump starts"),
    ]:
        result = profmill("merge", PROGRAM, raw, write("bad", content), "--failure-mode=warn")
        assert message in result.err and result.bytes == expected
        assert message in profmill("show", PROGRAM, "bad", status=1).err


def test_every_cut_is_refused_and_no_damage_crashes(raw):
    whole, rng = raw.read_bytes(), random.Random(1)
    for size in range(8, len(whole)):
        write(f"in/cut{size}", whole[:size])
        write(f"in/{size}", whole[:size] + rng.choice([b"\0", b"\1", b"\xff"]) + whole[size + 1 :])
    profmill("merge", PROGRAM, "in", "--failure-mode=warn", "--report=report", "-o", "out")
    for each in json.loads(Path("report").read_text())["inputs"]:
        assert "cut" not in each["path"] or "cut short" in each["reason"]
    assert shown("out") == shown("out", tool=profmill)


@pytest.mark.parametrize("line", ["merge raw raw", "show raw"])
def test_any_allocation_may_fail(raw, line):
    starve(*line.split(), PROGRAM)
