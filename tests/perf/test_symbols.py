"""From addresses to functions and instructions."""

import os
import random
import re
from pathlib import Path

import pytest
from support.perfdata import KERNEL, Program, Recording, build, instructions, lnt, shares
from support.tools import llvm, profmill, run, write

NO_CODE = "\t(code not available)"


def hitting(program, *names, **how):
    recording = Recording()
    bias = recording.load(program, **how)
    for name in names:
        recording.sample(bias + program[name])
    return recording


def warnings(path, *options, **how):
    return profmill("lnt", "getFunctions", path, *options, **how).err


@pytest.mark.parametrize(
    "options",
    [
        ("-no-pie",),
        ("-pie",),
        ("-fuse-ld=lld",),
        ("-static",),
        ("-Wl,--section-start=hot_code=0x900000",),
    ],
    ids=" ".join,
)
def test_every_function_has_objdumps_rows(options):
    program = build(*options)
    names = ("main", "fib", "choose", "other", "elsewhere")
    hitting(program, *names).save()
    assert shares("a.data") == dict.fromkeys(names, 20)  # "fib" has an alias; "choose" is hidden
    for name in names:
        start, size = program.symbols[name][0]
        rows = lnt("getCodeForFunction", "a.data", name)
        assert [row[0] for row in rows] == [{"cycles": 100}] + [{}] * (len(rows) - 1)
        expected = {at: text for at, text in program.code.items() if 0 <= at - start < size}
        assert list(expected) == [row[1] for row in rows]
        for _, address, text in rows:
            # objdump names data by whatever symbol lies before it, and aliases by its own order.
            is_exact = "#" not in text and (options != ("-static",) or f"<{name}+" in text)
            assert (
                text == expected[address]
                or not is_exact
                and text.split(" <")[0] == expected[address].split(" <")[0]
            )


def test_static_functions_of_one_name_are_both_there(work):
    recording = Recording()
    bias = recording.load(work)
    for (address, _), period in zip(work.symbols["helper"], (3, 1)):
        recording.sample(bias + address, period)
    assert shares(recording.save()) == {"helper [work.c]": 75, "helper [other.c]": 25}


def test_stubs_have_names(work):
    stub = next(int(text.split()[1], 16) for text in work.code.values() if "<strlen@plt>" in text)
    recording = Recording()
    recording.sample(recording.load(work) + stub)
    assert shares(recording.save()) == {"strlen@plt": 100}


def test_names_are_demangled_and_lose_their_versions():
    symbols = {
        "_ZN4demo3RngclEv": "demo::Rng::operator()()",
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_RNvCs1234_7mycrate3foo": "mycrate::foo",
        "plain": "plain",
    }
    write(
        "lib.c", "".join(f"int {name}(int x) {{ return x * {len(name)}; }}\n" for name in symbols)
    )
    write("versions", "V_1 { global: *; };")
    run("gcc", "-shared", "-Wl,--version-script=versions", "lib.c", "-o", "lib.so")
    recording = hitting(Program("lib.so"), *symbols)
    run("strip", "lib.so")
    assert shares(recording.save()) == dict.fromkeys(symbols.values(), 25)


def test_runs_of_one_program_add_up_before_the_cut(work):
    """Each is far below the cut-off, and has the program at another path and address."""
    recording = Recording()
    for pid in range(1, 301):
        copy = Path(f"copy-{pid}").resolve()
        copy.symlink_to(work.path)
        bias = pid << 32
        offset, address, size = work.segments[0]
        recording.map(copy, bias + address, size, offset, pid)
        recording.sample(bias + work["fib"], 3, pid)
        recording.sample(64, 1, pid)
    assert shares(recording.save()) == {"fib": 75}


def test_the_cut_off(work):
    hitting(work, *["main"] * 197, "fib", "other", "other").save()
    assert set(shares("a.data")) == {"main", "other"}  # 0.5% is not over 0.5%
    assert set(shares("a.data", "--min-percent=0")) == {"main", "other", "fib"}
    assert set(shares("a.data", "--min-percent", "1%")) == {"main"}
    assert "not a percentage" in profmill("merge", "a.data", "--min-percent=101", status=1).err


def test_a_missing_program_is_named_and_found_elsewhere():
    program = build(name="my [1] $(prog)")
    hitting(program, "main").save()
    assert shares("a.data") == {"main": 100}
    moved = write(f"root{program.path}", program.path.read_bytes())
    program.path.unlink()
    assert f"{program.path}: No such file or directory; 100.00% of cycles" in warnings("a.data")
    assert (shares("a.data"), lnt("getTopLevelCounters", "a.data")) == ({}, {"cycles": 1})

    assert shares("a.data", "--symfs=root") == {"main": 100}
    assert shares("a.data", env={"LNT_BINARY_CACHE_ROOT": "root"}) == {"main": 100}
    text = program.build_id.hex()
    write(f"cache/.build-id/{text[:2]}/{text[2:]}/elf", moved.read_bytes())
    assert shares("a.data", "--buildid-dir=cache") == {"main": 100}
    assert shares("a.data", env={"PERF_BUILDID_DIR": "cache"}) == {"main": 100}
    os.rename("cache", ".debug")
    assert shares("a.data") == {"main": 100}


@pytest.mark.parametrize("with_id", [True, False])
def test_a_rebuilt_program_is_never_used(with_id):
    program = build()
    hitting(program, "main", with_id=with_id).save()
    assert shares("a.data") == {"main": 100}
    rebuilt = build("-O1")
    assert shares("a.data") == {}
    cause = f"{rebuilt.build_id.hex()}, but .* {program.build_id.hex()}" if with_id else "is newer"
    assert re.search(cause, warnings("a.data"))


@pytest.mark.parametrize("has_id", [True, False])
def test_separate_debug_files(has_id):
    program = build(*[] if has_id else ["-Wl,--build-id=none"])
    recording = hitting(program, "choose")
    run("objcopy", "--only-keep-debug", "work", "work.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=work.debug", "work")
    assert shares(recording.save()) == {"choose": 100}
    assert len(lnt("getCodeForFunction", "a.data", "choose")) > 20

    right = Path("work.debug").read_bytes()
    build("-O1", name="work.debug")
    assert shares("a.data") == {} and "has no symbol; 100.00%" in warnings("a.data")
    if has_id:
        text = program.build_id.hex()
        write(f"root/usr/lib/debug/.build-id/{text[:2]}/{text[2:]}.debug", right)
        write(f"root{program.path}", program.path.read_bytes())
        assert shares("a.data", "--symfs=root") == {"choose": 100}


def test_jit_maps():
    recording = Recording()
    recording.map("//anon", 0x5000, 0x1000, 0x5000, pid=77)
    for address in (0x5010, 0x5014, 0x5100, 0x5200):
        recording.sample(address, pid=77)
    assert "/tmp/perf-77.map: No such file" in warnings(recording.save(), "--symfs=root")
    write(
        "root/tmp/perf-77.map", "5000 20 old\r\n0x5000 20 LazyCompile:~f a.js:1 é\n5100 8 g@h\n52"
    )
    assert shares("a.data", "--symfs=root") == {"LazyCompile:~f a.js:1 é": 50, "g@h": 25}
    rows = lnt("getCodeForFunction", "a.data", "g@h", "--symfs=root")
    assert rows == [[{"cycles": 100}, 0x5100, NO_CODE]]


def test_kernel_symbols_only_where_they_match():
    base, module = 0xFFFFFFFF_9A000000, 0xFFFFFFFF_C0000000
    recording = Recording(build_ids={"[kernel.kallsyms]": bytes(range(20))})
    recording.map("[kernel.kallsyms]_text", base, 1 << 24, base, 0xFFFFFFFF, misc=KERNEL)
    recording.map("/lib/modules/my-fs.ko", module, 4096, 0, 0xFFFFFFFF, misc=KERNEL)
    for address in (base + 0x104, base + 0x200, module + 0x18, base + 0x108):
        recording.sample(address, misc=KERNEL)
    assert "it is not the running kernel's" in warnings(recording.save())
    assert shares("a.data") == {}

    listing = "ffffffff81000000 T _text\nffffffff81000100 T schedule\nffffffff81000200 D data\n"
    write("kallsyms", listing + f"{module:x} t open\t[my_fs]\n{module + 16:x} t close\t[my_fs]\n")
    assert shares("a.data", "--kallsyms=kallsyms") == {"schedule": 50, "close": 25}
    rows = lnt("getCodeForFunction", "a.data", "schedule", "--kallsyms=kallsyms")
    assert [row[1] for row in rows] == [0x104, 0x108]  # which does not give away where it lay
    write(f".debug/.build-id/00/{bytes(range(1, 20)).hex()}/kallsyms", listing + "c0 t f\t[my_fs]")
    assert shares("a.data") == {"schedule": 50}
    write("hidden", re.sub(r"^\w+", "0" * 16, listing, flags=re.M))
    assert "kptr_restrict" in warnings("a.data", "--kallsyms=hidden")


@pytest.mark.parametrize("target", ["aarch64", "aarch64_be", "thumbv7", "riscv64", "i386"])
def test_other_machines(target):
    system, *mode = ("linux-gnueabi", "-mthumb") if target == "thumbv7" else ("linux-gnu",)
    options = (
        f"--target={target}-{system}",
        *mode,
        "-nostdlib",
        "-fuse-ld=lld",
        "-shared",
        "-fPIC",
    )
    program = build(*options, sources=["other.c"])
    start, size = program.symbols["helper"][0]
    start &= ~1
    recording = Recording()
    recording.sample(recording.load(program) + start)
    objdump = f"{llvm('llvm-objdump')} '--no-print-imm-hex'"
    rows = lnt("getCodeForFunction", recording.save(), "helper", env={"CMAKE_OBJDUMP": objdump})
    limits = (f"--start-address={start}", f"--stop-address={start + size}")
    listing = run(
        llvm("llvm-objdump"),
        "-d",
        "--no-show-raw-insn",
        "--no-print-imm-hex",
        *limits,
        program.path,
    )
    expected = [[at, text.split()] for at, text in instructions(listing.out).items()]
    assert len(rows) > 10 and [[at, text.split()] for _, at, text in rows] == expected


def test_objdump_runs_once_and_only_when_needed(work):
    hitting(work, "main", "fib", "other").save()
    write("my objdump", '#!/bin/sh\necho >>calls\nexec objdump "$@"\n').chmod(0o755)
    counting = {"CMAKE_OBJDUMP": "./my objdump"}
    profmill("show", "a.data", env=counting)
    assert not Path("calls").exists()
    profmill("merge", "a.data", "-j4", env=counting)
    assert Path("calls").read_text() == "\n"


@pytest.mark.parametrize(
    "objdump, cause",
    [
        ("no-such-objdump", "No such file"),
        ("objdump -m none", "status 1: objdump"),
        ("true", "no instructions"),
        ("objdump $(touch ran)", "not a program"),
    ],
)
def test_without_objdump_the_shares_remain(work, objdump, cause):
    hitting(work, "main").save()
    how = dict(env={"CMAKE_OBJDUMP": objdump})
    assert cause in warnings("a.data", **how)
    rows = lnt("getCodeForFunction", "a.data", "main", **how)
    assert rows == [[{"cycles": 100}, work["main"], NO_CODE]] and not Path("ran").exists()


@pytest.mark.threads
def test_many_functions_at_any_thread_count():
    body = "".join(f"p[{i}] += p[{i + 7}] * N; " for i in range(4))
    write(
        "many.c",
        "".join(f"void f{n}(int *p) {{ {body.replace('N', str(n))} }}\n" for n in range(900)),
    )
    run("gcc", "-shared", "many.c", "-o", "many.so")
    program = Program("many.so")
    hitting(program, *(f"f{n}" for n in range(900))).save()
    outputs = {profmill("merge", "a.data", "--min-percent=0", f"-j{n}").bytes for n in (1, 5)}
    assert len(outputs) == 1
    functions = lnt("getFunctions", write("a.lntprof", outputs.pop()))
    assert len(functions) == 900 and min(one["length"] for one in functions.values()) > 20


def test_no_damaged_program_crashes_it():
    program, chance = build("-g"), random.Random(1)
    content, recording = program.path.read_bytes(), Recording()
    offset, address, size = program.segments[0]
    for pid in range(1, 121):
        damaged = bytearray(content.replace(program.build_id, chance.randbytes(20)))
        for _ in range(40):
            damaged[chance.randrange(len(damaged))] = chance.choice((0, 1, 0x7F, 0xFF))
        path = write(f"{pid}/work", bytes(damaged)).resolve()
        recording.map(path, address, size, offset, pid)
        for name in ("main", "choose", "helper"):
            recording.sample(program[name], pid=pid)
    assert len(shares(recording.save(), "--min-percent=0")) > 50
    convert = ("merge", "--to=sample", "a.data", "--binary-file")
    statuses = {profmill(*convert, f"{pid}/work", status=None).status for pid in range(1, 41)}
    assert statuses == {0, 1}
