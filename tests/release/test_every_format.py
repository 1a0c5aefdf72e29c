"""What holds for a file of any format: cut, compressed, saved oddly, or short of memory."""

import gzip
import json
import os
from pathlib import Path

import pytest
from support.specimens import BINARY, SPECIMENS, TEXT, WITHOUT_SPECIMEN, specimen
from support.tools import BUILD, ROOT, profmill, run, saved_forms, starve, write

FUZZER = BUILD / "tests" / "fuzz_readers"
REGRESSIONS = sorted((ROOT / "tests" / "fuzz" / "regressions").glob("*"))


def accounts(*arguments):
    profmill("merge", "--failure-mode=warn", "--report=report.json", *arguments, status=None)
    return json.loads(Path("report.json").read_text())["inputs"]


def zstd(content, *options):
    return run("zstd", "-c", *options, stdin=content).bytes


def test_there_is_a_specimen_of_every_format():
    assert sorted(run(FUZZER).out.splitlines()) == sorted([*SPECIMENS, *WITHOUT_SPECIMEN])


@pytest.mark.parametrize("form", SPECIMENS)
def test_the_fuzz_target_passes_on_what_once_failed(form):
    prefix = form.replace("/", "-") + "-"
    found = [path for path in REGRESSIONS if path.name.startswith(prefix)]
    run(FUZZER, specimen(form), *found, env={"PROFMILL_FUZZ_FORMAT": form})


@pytest.mark.parametrize("form", BINARY)
def test_every_truncation_is_refused_or_loses_nothing(form):
    whole = specimen(form, "in/0000").read_bytes()
    for size in range(1, len(whole)):
        write(f"in/{size:04}", whole[:size])
    first, *cuts = accounts("in", "-o", "out")
    assert first["status"] == "merged" and len(cuts) == len(whole) - 1
    expected = profmill("merge", "in/0000").bytes
    for cut in cuts:
        if cut["status"] == "skipped":
            assert cut["reason"]
            continue
        strict = profmill("merge", cut["path"], status=None)
        if strict.status:  # only a lenient merge takes what a cut recording holds
            assert form == "perf/perf-data" and strict.status == 1 and cut["path"] in strict.err
        else:  # cut just before its values, a raw file is what continuous mode writes
            assert strict.bytes == expected or "continuous" in cut["reason"], cut


@pytest.mark.parametrize("form", SPECIMENS)
def test_compressed_inputs_are_read(form):
    content = specimen(form).read_bytes()
    half = len(content) // 2
    expected = profmill("merge", "input").bytes
    for packed in (
        gzip.compress(content),
        gzip.compress(content[:half]) + gzip.compress(content[half:]),
        zstd(content),
        zstd(content[:half], f"--stream-size={half}") + zstd(content[half:]),
    ):
        assert profmill("merge", write("packed", packed)).bytes == expected
    assert profmill("merge", "-", stdin=packed).bytes == expected
    assert profmill("show", "packed").out == profmill("show", "input").out


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_every_truncation_of_a_compressed_file_is_refused(compress):
    packed = compress(specimen("bolt/bolt-fdata", "in/000").read_bytes())
    for size in range(4, len(packed)):
        write(f"in/{size:03}", packed[:size])
    _, *cuts = accounts("in", "-o", "out")
    assert all("cut short" in cut["reason"] for cut in cuts) and len(cuts) == len(packed) - 4


@pytest.mark.parametrize("form", TEXT)
def test_text_as_people_save_it(form):
    text = specimen(form).read_text()
    expected = profmill("merge", "input").bytes
    for name, content in saved_forms(text).items():
        assert profmill("merge", write(name, content)).bytes == expected, name
    for encoding in ("utf-16", "utf-16-be"):
        assert "UTF-16" in profmill("merge", write("wide", text.encode(encoding)), status=1).err


@pytest.mark.parametrize("form", SPECIMENS)
@pytest.mark.parametrize(
    "line",
    [
        "merge in",
        "merge in --failure-mode=warn",
        "merge input --to=pprof",
        "show input",
        "show input --json --all-functions",
        "diff input in",
        "report input in",
    ],
)
def test_any_allocation_may_fail(form, line):
    if "memprof" in form and "--json" in line:
        line = "show input"  # it has no JSON form
    content = specimen(form).read_bytes()
    write("in/a", content)
    # An escape or a tag sends the text to the libraries' parsers.
    unusual = content.replace(b"isel", rb"\u0069sel").replace(b"a.out", b"!!str a.out")
    write("in/b", gzip.compress(unusual))
    before = {"out", *os.listdir()}
    starve(*line.split())
    assert set(os.listdir()) == before
