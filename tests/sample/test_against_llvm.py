"""Public and random profiles give what llvm-profdata gives."""

import re
from pathlib import Path

import pytest
from support.sample_model import STYLES, Program, ours, sections, theirs
from support.tools import profdata, profmill, shared_samples, write

VTABLES = "--extbinary-write-vtable-type-prof"
SHOWN = ("--detailed-summary", "--hot-func-list")
ENCODINGS = (
    ["--extbinary"],
    ["--compress-all-sections"],
    ["--split-layout"],
    ["--use-md5", "--compress-all-sections", "--split-layout", "--gen-partial-profile"],
)

random_programs = pytest.mark.parametrize(
    "program", [(seed, style) for seed in range(3) for style in STYLES], indirect=True, ids=str
)


@pytest.fixture
def program(request):
    return Program(*request.param)


def with_ties_sorted(text):
    """LLVM lists equally hot functions in the order of its hash table."""
    before, title, rows = text.partition("Function name\n")
    totals = [int(row.split()[0]) for row in rows.splitlines()]
    return before, title, totals, sorted(rows.splitlines())


def assert_shown_alike(path, *options):
    mine = profmill("show", path, *options).out
    peer = profdata("show", "--sample", path, *options).out
    assert with_ties_sorted(mine) == with_ties_sorted(peer)


@pytest.mark.parametrize("path", shared_samples("llvm/sample-[tbeg]*/*", "llvm/autofdo/*"))
def test_public_profiles(path):
    expected = theirs(path)
    assert profmill("merge", "--text", path).out == expected
    assert ours(path, path) == theirs(path, path)
    overflows = str(2**64 - 1) in expected  # and LLVM's sums wrap around
    assert_shown_alike(path, *(() if overflows else SHOWN))
    assert_shown_alike(path, "--json")
    assert_shown_alike(path, "--show-sec-info-only")
    profmill("merge", path, "-o", "out")
    assert theirs("out") == expected


@pytest.mark.parametrize("path", shared_samples("llvm/sample-compact/*"))
def test_compact_profiles_read_as_in_llvm_14(path):
    def functions(text):  # LLVM 14 orders MD5s as text, and calls by name
        return sorted(sorted(part.split()) for part in re.split(r"\n(?! )", text))

    assert functions(ours(path)) == functions(theirs(path, version=14))


@random_programs
def test_weighted_merge(program):
    first, *others = program.files(4)
    arguments = [first, *(f"--weighted-input={3 + n},{path}" for n, path in enumerate(others))]
    expected = theirs(*arguments)
    assert ours(*arguments) == expected
    assert ours(*arguments, "--failure-mode=all") == expected


@random_programs
def test_each_tool_reads_the_other(program):
    inputs = program.files(2)
    for options in ENCODINGS:
        profmill("merge", *inputs, *options, "-o", "ours")
        if program.style == "contexts" and "--split-layout" in options:
            options = [option for option in options if option != "--split-layout"]  # LLVM fails
        profdata("merge", "--sample", VTABLES, *inputs, *options, "-o", "theirs")
        expected = theirs("theirs")
        assert theirs("ours") == expected
        assert ours("theirs") == expected
        assert ours("ours") == expected


@pytest.mark.parametrize(
    "options", [["--binary"], [], ["--split-layout"], ["--gen-partial-profile"]]
)
def test_the_bytes_are_llvms(options):
    inputs = Program(5, "lines", 300).files(2)
    profmill("merge", *inputs, *options, "-o", "ours")
    profdata("merge", "--sample", *inputs, *options, "-o", "theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()


@random_programs
def test_show(program):
    (text,) = program.files(1)
    profmill("merge", text, "-o", "binary")
    for path in (text, "binary"):
        assert_shown_alike(path, *SHOWN)
        assert_shown_alike(path, "--show-format=json")
        assert_shown_alike(path, "--function", program.names[1], "--detailed-summary")
        assert_shown_alike(path, "--function=absent", "--topn=1")


@pytest.mark.parametrize("options", ENCODINGS)
def test_show_finds_each_function_of_a_large_file(options):
    program = Program(1, "probes", 2000)
    profmill("merge", *program.files(1), *options, "-o", "binary")
    everything = profmill("show", "binary").out
    shown = [profmill("show", "binary", "--function", name).out for name in program.names[::100]]
    found = [text for text in shown if not text.startswith("Function: :")]
    assert len(found) > 10 and all(text in everything for text in found)
    for name in program.names[:3]:
        assert_shown_alike("binary", "--function", name)


@pytest.mark.parametrize("options", [[], ["--use-md5"]])
def test_show_finds_each_context_of_a_large_file(options):
    profmill("merge", *Program(1, "contexts", 1000).files(1), *options, "-o", "binary")
    everything = profmill("show", "binary").out
    contexts = re.findall(r"^\[(.*)\]:", ours("binary"), re.MULTILINE)
    for context in contexts[:: len(contexts) // 20]:
        shown = profmill("show", "binary", f"--function=[{context}]").out
        assert shown.startswith(f"Function: {context}: ") and shown in everything


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options",
    [
        "--convert-sample-profile-layout=flat",
        "--convert-sample-profile-layout=nest",
        "--convert-sample-profile-layout=nest --generate-merged-base-profiles",
        "--sample-trim-cold-context",
        "--sample-merge-cold-context --profile-summary-cutoff-cold=985000",
        "--sample-merge-cold-context --sample-trim-cold-context --profile-summary-cold-count=20000",
        "--sample-merge-cold-context --sample-frame-depth-for-cold-context=2",
        "--sample-trim-cold-context --profile-summary-contextless=0",
        "--function=f1.*@ --no-function=f2Ev$",
    ],
)
def test_transforming_contexts(seed, options):
    inputs = Program(seed, "contexts").files(2)
    # A total must cover its lines, or else nesting depends on the order of the callees.
    if "nest" in options:
        for path in inputs:
            write(path, re.sub(r"\]:\d+", lambda m: f"]:{2**54 + m.start()}", path.read_text()))
    assert ours(*inputs, *options.split()) == theirs(*inputs, *options.split())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("style", ["lines", "probes"])
@pytest.mark.parametrize(
    "options",
    [
        "--convert-sample-profile-layout=flat",
        "--profile-isfs --fs-discriminator-pass=Base",
        "--profile-isfs --fs-discriminator-pass=Pass2",
        "--split-layout",
    ],
)
def test_transforming_callees(seed, style, options):
    inputs = Program(seed, style).files(2)
    assert ours(*inputs, *options.split()) == theirs(*inputs, *options.split())


@pytest.mark.parametrize("encoding", ["--text", "--binary", "--extbinary"])
@pytest.mark.parametrize("limit", [3000, 20000, 10**6])
def test_size_limit(encoding, limit):
    arguments = [*Program(2, "lines", 80).files(1), encoding, f"--output-size-limit={limit}"]
    peer = profdata("merge", "--sample", *arguments, "-o", "theirs", status=None)
    mine = profmill("merge", *arguments, "-o", "ours", status=peer.status)
    if peer.status:
        assert "Too much profile data" in mine.err and not Path("ours").exists()
        return
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    assert ("coldest of" in mine.err) == (ours("ours") != ours(arguments[0]))


def test_symbol_lists():
    (text,) = Program(0, "lines").files(1)
    for name, symbols in (("a", "\ufeffz\r\n\r\n  both \r\n"), ("b", "both\nm")):
        profmill("merge", text, "--prof-sym-list", write("list", symbols), "-o", name)

    def listed(*options):
        profmill("merge", "a", "b", *options, "-o", "out")
        assert_shown_alike("out", "--show-prof-sym-list")
        return profmill("show", "out", "--show-prof-sym-list").out.split("====\n")[-1].split()

    assert listed() == ["both", "m", "z"]
    assert listed("--compress-all-sections", "--profile-symbol-list-cutoff=1") == ["both"]
    assert listed("--drop-profile-symbol-list", "--prof-sym-list=list") == ["both", "m"]
    profmill("merge", "a", "--drop-profile-symbol-list", "-o", "out")
    assert re.search("SymbolListSection.*Size: 0,", sections("out"))
    assert profmill("show", "out", "--show-prof-sym-list").out.endswith("list ========\n")
