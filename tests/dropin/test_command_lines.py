"""What callers of llvm-profdata type, and that no option is ignored in silence."""

import re
from pathlib import Path

import pytest
from support.instr_files import merge, raw_of, refusal
from support.instr_model import MEMOPS, Record, text_of
from support.tools import BUILD, llvm, profdata, profmill, run, write

COMMANDS = ["merge", "show", "overlap", "order"]


def link(*arguments, **options):
    return run(BUILD / "llvm-profdata", *arguments, **options)


@pytest.fixture(autouse=True)
def inputs(own_folder):
    records = [Record("f", 1, [3, 0]), Record("g", 2, [0])]
    write("raw/a.profraw", raw_of(records))
    write("counts", text_of(records))
    write("samples", "f:30:1\n 1: 10 g:4\n 2: g:20\n  1: 20\ncold:1:1\n 1: 1\n")
    write("fdata/a.fdata", "1 f 0 1 g 0 0 5\n")
    write("list", "raw/a.profraw\n2,counts\n")
    write("arguments", "-sparse 'raw/a.profraw'\n")


@pytest.mark.parametrize(
    "line",
    [
        "merge -sparse -f list -o out -failure-mode=all",
        "merge -f - -sparse -o out",
        "merge -o out -sparse=true -f list",
        "merge -j=1 -sparse raw/a.profraw counts -o out",
        "merge --num-threads 2 -output out raw",
        "merge raw -output=out --instr --binary",
        "merge -o out -weighted-input=3,counts @arguments",
        "merge -o out --sparse=false --keep-vtable-symbols --write-prev-version counts",
        "merge -o out --enable-name-compression=false --extbinary counts",
        "merge -o out -sample -extbinary -use-md5 -compress-all-sections samples",
        "merge -o out --sample --binary --profile-isfs --fs-discriminator-pass=Base samples",
        "merge -o out --sample --sample-trim-cold-context --profile-summary-cold-count=9 samples",
        "merge -o out --sample --gen-partial-profile --profile-symbol-list-cutoff=9 samples",
    ],
)
def test_merges_of_real_callers(line):
    text = ["merge", "--text", "out"] + ["--sample"] * ("samples" in line)
    profdata(*line.split(), stdin="counts\n")
    expected = profdata(*text).out
    Path("out").unlink()
    assert link(*line.split(), stdin="counts\n").err == ""
    assert profdata(*text).out == expected != ""


@pytest.mark.parametrize(
    "line",
    [
        "show -topn 1000 counts",
        "show --all-functions --counts --ic-targets --memop-sizes raw/a.profraw",
        "show -sample -all-functions -counts samples",
        "show --sample --topn=100 --detailed-summary samples",
    ],
)
def test_shows_of_real_callers(line):
    done = link(*line.split())
    assert (done.out, done.err) == (profdata(*line.split()).out, "")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_in_llvms_help_is_in_ours(command):
    def options(help):
        return set(re.findall(r"(?m)^ +(?:(-\w), )?(--?[a-z][\w-]*)", help))

    ours = {name for pair in options(link(command, "--help").out) for name in pair}
    general = profdata(command, "--help-hidden").out.partition("Generic Options")[0]
    theirs = {name for _, name in options(general)}
    theirs = {name for name in theirs if not re.match("--mem(prof|ory)|--profiled-binary", name)}
    assert "--output" in theirs and theirs - ours == set()


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_version_and_help(command):
    version = link(*command, "--version").out
    assert re.search(r"LLVM version (\d+)\.\d+\.\d+", version)[1] == "22"
    assert re.search(r"\d+", version)[0] == "22" and "profmill" in version
    for option in ("-h", "-help", "--help", "--help-hidden", "--help-list"):
        assert link(*command, option).out.startswith("USAGE: llvm-profdata ")
    assert profmill(*command, "-version").out.startswith("profmill ")


@pytest.mark.parametrize(
    "line, message",
    [
        ("merge --sprase counts", "'--sprase'. Did you mean '--sparse'?"),
        ("show -all-function counts", "Did you mean '--all-functions'?"),
        ("overlap --value-cutof=3 counts counts", "Did you mean '--value-cutoff'?"),
        ("order --num-traces=1 counts", "Did you mean '--num-test-traces'?"),
        ("merge --polly counts", "Unknown command line argument '--polly'. Try --help."),
        ("marge counts", "Unknown command 'marge'. Did you mean 'merge'?"),
    ],
)
def test_unknown_words(line, message):
    done = link(*line.split(), status=1)
    assert message in done.err and done.out == ""


@pytest.mark.parametrize(
    "line, idle, why",
    [
        ("merge --text --sample samples", "--sparse", "on sample profiles"),
        ("merge --text counts", "--use-md5", "on instrumentation profiles"),
        ("merge --text counts", "--output-size-limit=1", "on instrumentation profiles"),
        ("show --sample samples", "--memop-sizes", "on sample profiles"),
        ("show counts", "--show-sec-info-only", "on instrumentation profiles"),
        ("show counts", "--show-prof-sym-list", "without --debug-info"),
        ("show counts", "--profile-summary-hot-count=1", "without --hot-func-list"),
        ("merge --text counts", "--write-prev-version", "on text"),
        ("merge --text --sample samples", "--profile-summary-cutoff-hot=5", "on a merge"),
        ("overlap --sample samples samples", "--cs", "on sample profiles"),
        ("overlap counts counts", "--similarity-cutoff=1", "on instrumentation profiles"),
        ("show counts", "--detailed-summary-cutoffs=5", "without --detailed-summary"),
        ("merge --text counts", "--zero-counter-threshold=0.1", "without --supplement-instr-"),
        ("merge --text --sample samples", "--profile-summary-cold-count=5", "without --sample-"),
    ],
)
def test_an_option_that_llvm_ignores_is_warned_of(line, idle, why):
    done = link(*line.split(), idle)
    assert done.out == profdata(*line.split(), idle).out
    assert done.err.startswith(f"warning: {idle.partition('=')[0]} has no effect {why}")
    assert done.err.count("\n") == 1


@pytest.mark.parametrize(
    "line, message",
    [
        ("--for=clang-19 samples", "--for does not apply to sample profiles"),
        ("--binary-file=counts samples", "--binary-file does not apply to sample profiles"),
        ("--binary-file=counts fdata", "--binary-file does not apply to bolt profiles"),
        ("--sparse fdata", "--sparse does not apply to bolt profiles"),
        ("--min-percent=1 counts", "--min-percent does not apply to instrumentation profiles"),
        ("--to=lnt counts", "its kind is instrumentation"),
        ("--to=fdata --binary-file=/bin/sh samples", "its kind is sample"),
        ("--to=sample --sample samples", "convert perf recordings"),
        ("--to=fdata --use-md5 --binary-file=/bin/sh counts", "--use-md5 does not apply to perf"),
        ("--to=folded --use-md5 samples", "--use-md5 does not apply to --to=pprof or --to=folded"),
        ("--to=pprof --binary-file=counts samples", "--binary-file does not apply to sample"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(line, message):
    assert message in refusal(*line.split())


def build_program(correlate="binary"):
    flags = ["-g", "-fprofile-generate", "-mllvm", f"-profile-correlate={correlate}"]
    run(llvm("clang"), *flags, write("a.c", "int main(void) { return 0; }"), "-o", "program")


def test_showing_a_program_leaves_no_work_for_a_profile():
    build_program("debug-info")
    done = link("show", "--debug-info=program", "--detailed-summary", "--counts", "counts")
    assert done.out == profdata("show", "--debug-info=program", "--detailed-summary").out
    assert (
        "--counts has no effect with --debug-info" in done.err and "counts is not read" in done.err
    )


def test_a_program_that_no_input_needs_is_warned_of():
    build_program()
    merged = merge("--binary-file=program", "counts")
    assert merged.err == "warning: --binary-file has no effect without a raw profile\n"
    done = profmill("merge", "--binary-file=program", "counts", "-o", "program", status=1)
    assert "the output would replace an input" in done.err


@pytest.mark.parametrize(
    "command",
    [
        ["collect", "--once", "fdata"],
        ["run", "--spool=spool", "--", "cp", "fdata/a.fdata", "spool"],
    ],
)
def test_run_and_collect(command):
    name, *rest = command
    assert "Unknown command line" in profmill(name, "-o", "out", "--to=fdata", *rest, status=1).err
    build_program()
    done = profmill(name, "-o", "out", "--binary-file=program", *rest)
    assert done.err == "warning: --binary-file has no effect on bolt profiles\n"


def test_advice_on_an_unknown_raw_version_is_given_once():
    raw = bytearray(raw_of([Record("f", 1, [1])]))
    raw[8] = 99
    err = refusal(write("new1", raw), write("new2", raw))
    assert err.count("format version = 99") == 2 and err.count("\nPLEASE update this tool") == 1
    assert "\nPLEASE update this tool" in link("show", "new1", status=1).err


def test_one_size_twice_at_a_site():
    sites = {MEMOPS: [[(8, 1)], [(8, 1), (4, 2), (8, 5)]]}
    merged = merge(write("in", text_of([Record("f", 1, [1], sites=sites)])))
    assert merged.records["f", 1].sites == {MEMOPS: [[(8, 1)], [(4, 2), (8, 6)]]}
    assert merged.err.startswith("warning: invalid profile created by the writer of in: f has")
    sites[MEMOPS][1].pop()
    assert merge(write("in", text_of([Record("f", 1, [1], sites=sites)]))).err == ""
