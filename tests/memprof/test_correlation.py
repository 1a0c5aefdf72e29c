"""Profiles that hold only counters, whose records are in the program."""

import functools
import http.server
import random
import re
import shutil
import threading
from pathlib import Path

import pytest
from support.perfdata import Program
from support.tools import ROOT, llvm, profdata, profmill, run, write

PROGRAMS = ROOT / "tests" / "instr" / "programs"
IR = ["-O1", "-fprofile-generate", "-mllvm", "-disable-vp"]
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
OPTION = {"debug-info": "--debug-info", "binary": "--binary-file"}
modes = pytest.mark.parametrize("mode", OPTION)


def build(name, mode, flags, sources=("branches.c",), version=22):
    correlate = ["-mllvm", f"-profile-correlate={mode}"] if mode else []
    for source in sources:
        if not Path(source).exists():
            shutil.copy(PROGRAMS / source, source)
    clang = llvm("clang++" if sources[0].endswith(".cc") else "clang", version)
    run(clang, "-g", "-Wl,--build-id", *flags, *correlate, *sources, "-o", name)


def runs(name, count=3):
    for number in range(count):
        env = {"LLVM_PROFILE_FILE": f"{name}.runs/{number}.profraw"}
        run(f"./{name}", *["x"] * number, env=env, status=None)
    return f"{name}.runs"


def as_text(*arguments):
    return profmill("merge", "--text", *arguments).out


def stored_path(folder, program, layout=".build-id/{0:.2}/{1}.debug"):
    build_id = Program(program).build_id.hex()
    return Path(folder) / layout.format(build_id, build_id[2:])


@modes
@pytest.mark.parametrize(
    "flags",
    [
        IR,
        COVERAGE,
        [*IR, "-mllvm", "-pgo-function-entry-coverage"],
        [*IR, "-mllvm", "-pgo-temporal-instrumentation"],
        [*IR, "-gdwarf-4", "-gz"],
        [*COVERAGE, "-no-pie", "-fuse-ld=lld"],
    ],
    ids=lambda flags: flags[-1],
)
def test_agrees_with_the_peer_and_with_an_ordinary_build(mode, flags):
    build("app", mode, flags)
    build("plain", None, flags)
    inputs = [f"{OPTION[mode]}=app", runs("app", 1)]
    profdata("merge", *inputs, "-o", "theirs")
    assert as_text(*inputs) == as_text("theirs") == as_text(runs("plain", 1))


@modes
@pytest.mark.threads
@pytest.mark.parametrize("version", [19, 22])
def test_its_compiler_uses_the_result(mode, version):
    build("app", mode, IR, version=version)
    profmill("merge", OPTION[mode], "app", runs("app", 6), "-j4", "-o", "out")
    assert (
        profmill("merge", OPTION[mode], "app", "app.runs", "-j1").bytes == Path("out").read_bytes()
    )
    use = [*IR[2:], "-O1", "-fprofile-use=out", "-Werror", "-S", "-emit-llvm", "branches.c", "-o-"]
    assert '"function_entry_count", i64 6' in run(llvm("clang", version), *use).out


@modes
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_inline_functions_count_once_and_dropped_ones_are_silent(mode, linker):
    shared = "inline int both(int x) { return x ? 1 : 2; }\n"
    write("a.cc", shared + "int b(); int unused() { return 3; } int main() { return both(b()); }")
    write("b.cc", shared + "int b() { return both(0); }")
    flags = [*COVERAGE, "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}"]
    build("app", mode, flags, ["a.cc", "b.cc"])
    done = profmill("merge", "--text", OPTION[mode], "app", runs("app", 1))
    assert done.err == ""
    assert re.findall(r"_Z4bothi\n.*?Values:\n(\d+)\n(\d+)", done.out, re.S) == [("2", "1")]


def test_split_dwarf():
    build("app", "debug-info", [*IR, "-gsplit-dwarf"])
    build("plain", None, IR)
    assert as_text("--debug-info=app", runs("app")) == as_text(runs("plain"))
    next(Path().glob("*.dwo")).unlink()
    assert "which is not found" in profmill("merge", "--debug-info=app", "app.runs", status=1).err


def test_mcdc_bitmaps_are_kept_or_missed_aloud():
    flags = [*COVERAGE, "-fcoverage-mcdc"]
    for name, mode in ("plain", None), ("app", "binary"), ("dwarf", "debug-info"):
        build(name, mode, flags)
    assert "Bitmap" in as_text(runs("plain"))
    assert as_text("--binary-file=app", runs("app")) == as_text("plain.runs")
    assert "left out the MC/DC" in profmill("merge", "--debug-info=dwarf", runs("dwarf")).err


@modes
def test_programs_are_found_by_build_id(mode):
    for name, source in ("one", "branches.c"), ("two", "shapes.cc"):
        build(name, mode, IR, [source])
        write(stored_path(f"{name}.store", name), Path(name).read_bytes())
    inputs = [f"--correlate={mode}", "--debug-file-directory=one.store", runs("one"), runs("two")]
    assert "Missing build ID: " in profmill("merge", *inputs, status=1).err
    inputs.append("--debug-file-directory=two.store")
    assert as_text(*inputs) == profdata("merge", "--text", *inputs).out


def test_debuginfod_is_asked_only_when_told():
    build("app", "binary", IR)
    write(stored_path("www", "app", "buildid/{0}/debuginfo"), Path("app").read_bytes())
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory="www")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(Path("cache").resolve()),
            "no_proxy": "127.0.0.1",
        }
        merge = ["merge", "--text", "--correlate=binary", runs("app")]
        profmill(*merge, "--debug-file-directory=nowhere", env=env, status=1)
        assert not asked
        fetched = profmill(*merge, "--debuginfod", env=env).out
        server.shutdown()
    assert len(asked) == 1 and fetched == as_text("--binary-file=app", "app.runs")


@modes
def test_a_missing_or_wrong_program_is_refused(mode):
    build("app", mode, IR)
    build("rebuilt", mode, [*IR, "-Wl,--build-id=0x1234"])
    build("other", mode, [*IR, "-Wl,--build-id=none"], ["shapes.cc"])
    build("plain", None, IR)
    for arguments, message in [
        ([runs("app")], f"merge it with {OPTION[mode]}=PROGRAM"),
        ([OPTION[mode], "rebuilt", "app.runs"], "its build id is 1234"),
        ([OPTION[mode], "other", "app.runs"], "it is another program"),
        ([OPTION[mode], "/bin/sh", "app.runs"], "could not find section (__llvm_prf_cnts)"),
        ([OPTION[mode], "plain", "app.runs"], "unable to correlate profile"),
        ([OPTION[mode], "app", runs("plain")], "correlation is not necessary"),
        ([OPTION[mode], "app", "--debuginfod", "app.runs"], "Expected only one of"),
        ([f"--correlate={mode}", "app.runs"], "Expected --debuginfod or"),
        (["--debug-file-directory=.", "app.runs"], "Expected --correlate"),
    ]:
        assert message in profmill("merge", *arguments, "-o", "out", status=1).err
        assert not Path("out").exists()


@pytest.mark.parametrize("limit, shown", [(2, 2), (0, 9)])
def test_warnings_are_limited(limit, shown):
    write("many.c", "".join(f"void f{n}(void) {{}}\n" for n in range(9)))
    clang = [llvm("clang"), "-g", *COVERAGE, "-mllvm", "-profile-correlate=debug-info"]
    write("many.s", run(*clang, "-S", "many.c", "-o-").out.replace("CFG Hash", "CFG Hush"))
    run(*clang, PROGRAMS / "branches.c", "many.s", "-o", "app")
    option = f"--max-debug-info-correlation-warnings={limit}"
    for command in ["merge", runs("app")], ["show"]:
        err = profmill(*command, "--debug-info=app", option).err
        assert err.count("Incomplete DIE for function f") == shown
        assert ("Suppressed 7 additional warnings" in err) == (limit == 2)


@pytest.mark.parametrize("source", ["branches.c", "shapes.cc"])
@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_show(source, dwarf):
    build("app", "debug-info", [*COVERAGE, dwarf], [source])
    for options in [], ["--show-format=yaml"], ["--detailed-summary", "--show-prof-sym-list"]:
        command = ["show", "--debug-info=app", *options]
        assert profmill(*command).out == profdata(*command).out


@modes
def test_a_damaged_program_never_crashes_it(mode):
    build("app", mode, COVERAGE)
    inputs, whole, rng = runs("app", 1), Path("app").read_bytes(), random.Random(9)
    wanted = r"\.debug_(?:info|abbrev|addr)" if mode == "debug-info" else "__llvm_cov(?:data|names)"
    places = re.findall(wanted + r" +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", "app").out)
    statuses = set()
    for _ in range(100):
        damaged = bytearray(whole)
        start, size = (int(number, 16) for number in rng.choice(places))
        for _ in range(3):
            damaged[start + rng.randrange(size)] = rng.choice([0, 1, 255, rng.randrange(256)])
        write("damaged", damaged)
        statuses.add(profmill("merge", OPTION[mode], "damaged", inputs, status=None).status)
    assert statuses == {0, 1}
