"""What a merge keeps, refuses and reports, above all where llvm-profdata does otherwise."""

import json
import random
from pathlib import Path

import pytest
from support.instr_model import md5
from support.sample_model import STYLES, Program, ours, sections, theirs
from support.tools import PROFMILL, peak_kilobytes, profmill, run, saved_forms, write

MAX = 2**64 - 1
SMALL = "main:30:1\n 1: 10 f:4 café:3\n 2.1: f:20\n  1: 20\nf:5:4\n 1: 5\n"
FIRST_FORM = """\
_Z3bari:20301:1437
1: 1437
main:184019:0
4.2: 534
9: 2064 _Z3bari:1471 _Z3fooi:631
"""


def test_the_first_text_form():
    profmill("merge", write("old", FIRST_FORM), "--binary", "-o", "binary")
    merged = ours("old", "binary")
    assert "main:368038:0\n" in merged and " 9: 4128 _Z3bari:2942 _Z3fooi:1262\n" in merged


@pytest.mark.parametrize("form", saved_forms(""))
@pytest.mark.parametrize("text", [SMALL, FIRST_FORM, Program(0, "contexts").profile()], ids=len)
def test_text_as_people_save_it(form, text):
    saved = write("saved", saved_forms(text)[form])
    assert profmill("merge", "--text", saved).out == ours(write("clean", text))


def test_loose_spacing_and_comments():
    loose = "# by hand\n" * 40000 + "f:9:0\n 4:534\n # why\n 5:  1  g:1\n6:7\n"
    assert ours(write("loose", loose)) == "f:9:0\n 4: 534\n 5: 1 g:1\n 6: 7\n"


def test_show_reads_a_pipe():
    for encoding in ("--binary", "--extbinary"):
        piped = profmill("merge", "--sample", write("in", SMALL), encoding, "-o", "-").bytes
        assert profmill("show", "--sample", "-", stdin=piped).out == profmill("show", "in").out


def test_show_takes_a_context_and_demangles():
    write("in", "[main]:5:1\n 1: 5\n[main:1 @ _Z1fi]:3:2\n 1: 3 _Z1gv:3\n")
    profmill("merge", "in", "-o", "binary")
    for path in ("in", "binary"):
        shown = profmill("show", path, "--function=[main:1 @ _Z1fi]", "--demangle").out
        assert shown.startswith("Function: main:1 @ f(int): 3, 2,") and "calls: g():3" in shown
    assert json.loads(profmill("show", "in", "--json", "--demangle").out)[1]["name"] == "f(int)"


@pytest.mark.parametrize(
    "other, phrase",
    [("f:1:1\n 1: 1\n !CFGChecksum: 7\n", "probe-based"), ("[f]:1:1\n 1: 1\n", "CS")],
)
def test_kinds_that_do_not_merge(other, phrase):
    inputs = write("plain", SMALL), write("other", other)
    result = profmill("merge", *inputs, "--failure-mode=warn", "-o", "out", status=1)
    assert f"other is {phrase} and plain is not" in result.err and not Path("out").exists()
    for encoding in ("--binary", "--gcc"):
        assert "cannot hold" in profmill("merge", "other", encoding, "-o", "out", status=1).err


def test_counts_saturate():
    write("in", f"f:{MAX - 1}:1\n 1: {MAX} g:{MAX}\n 2: h:{MAX}\n")
    for arguments in (["in", "in"], ["--weighted-input=2,in"]):
        result = profmill("merge", "--text", *arguments)
        assert result.out == f"f:{MAX}:2\n 1: {MAX} g:{MAX}\n 2: h:{MAX}\n"
        assert "f: Counter overflow" in result.err
    assert profmill("merge", "in", "-o", "binary").err == ""
    assert theirs("binary") == Path("in").read_text()


@pytest.mark.threads
def test_the_first_checksum_wins():
    def probed(name, outer, inner):
        text = f"f:9:1\n 1: 4\n 2: g:5\n  1: 5\n  !CFGChecksum: {inner}\n !CFGChecksum: {outer}\n"
        return write(name, text)

    inputs = [probed("a", 8, 9), probed("b", 7, 1), probed("c", 8, 2), probed("d", 8, 9)]
    for threads in (1, 4):
        result = profmill("merge", "--text", *inputs, f"-j{threads}")
        assert result.out == theirs(*inputs)
        assert "b: f: Function hash mismatch: left out 9 samples of f" in result.err
        assert "c: f: Function hash mismatch: left out 5 samples of g" in result.err
    assert ours(probed("unknown", 0, 9), "a") == ours("a", "unknown") == ours("a", "a")


def test_md5_names_meet_their_symbols():
    profmill("merge", write("in", SMALL), "--use-md5", "-o", "hashed")
    assert ours("hashed", "in") == ours("in", "in")

    # They stay MD5s through text, and when no option asks for them.
    profmill("merge", write("numerals", ours("hashed")), "-o", "again")
    assert "fixlenmd5" in sections("again") and theirs("again") == theirs("hashed")

    result = profmill("merge", "hashed", write("more", "f:1:1\n 1: 1\n"), "-o", "mixed")
    assert "of 2 names only the MD5 is known" in result.err
    assert f"{md5('f')}:6:5\n" in theirs("mixed")
    assert ours("hashed", "--no-function=main") == f"{md5('f')}:5:4\n 1: 5\n"


def test_marks_survive_a_merge():
    write("in", "f.__uniq.1:5:4\n 1.257: 5\n !Attributes: 1\n")
    profmill("merge", "in", "--gen-partial-profile", "--profile-isfs", "--use-md5", "-o", "marked")
    profmill("merge", "marked", "marked", "-o", "out")
    assert "{partial,fs-discriminator}" in sections("out") and "uniq}" in sections("out")
    assert theirs("out", "--fs-discriminator-pass=Base").endswith(" 1.1: 10\n !Attributes: 1\n")
    profmill("merge", "marked", "in", "-o", "out")
    assert "partial" not in sections("out")


def test_vtables_are_written_once_each():
    text = "f:9:1\n 1: 4\n 1: vtables a:1 \n 1: g:5\n 2: vtables b:2 \n"
    assert ours(write("in", text)) == text
    profmill("merge", "in", "-o", "binary")
    assert ours("binary") == text


def test_callees_within_contexts_keep_their_names():
    text = "[main:1 @ std::f]:9:1\n 1: g:5\n  1: 5\n"
    assert ours(write("in", text)) == text
    assert ours(write("bracketed", text.replace("g:", "[g]:"))) == text


@pytest.mark.unsanitized
def test_nesting_a_call_with_many_targets():
    names = [f"f{number}" for number in range(100_000)]
    text = f"[main]:{len(names) + 7}:1\n 1: {len(names) + 7} kept:7 {':1 '.join(names)}:1\n"
    write("in", text + "".join(f"[main:1 @ {name}]:1:1\n 1: 1\n" for name in names))
    command = PROFMILL, "merge", "--text", "--convert-sample-profile-layout=nest", "in"
    nested = run("prlimit", "--cpu=5", *command).out  # a search through all calls takes longer
    assert nested.startswith(f"main:{len(names) + 7}:1\n 1: 7 kept:7\n 1: f0:1\n")


@pytest.mark.threads
def test_many_small_additions_to_one_large_function():
    rng = random.Random(0)
    places = [f"{rng.randrange(9000)}.{rng.randrange(3)}" for _ in range(30000)]
    write("top", "".join(f"f:1:1\n {place}: 1 t{place}:1\n" for place in places))
    write("inlined", "f:1:1\n" + "".join(f" 1: g:1\n  {place}: 1\n" for place in places))
    assert ours("top", "inlined", "top", "-j3") == theirs("top", "inlined", "top")


@pytest.mark.parametrize(
    "text, options, lost",
    [
        ("f:1:1\n 1: 1\n 1: vtables v:1\n", "--binary", "vtable counts"),
        (
            "f:1:1\n 1: 1\n 1: vtables v:1\n",
            "--extbinary-write-vtable-type-prof=0",
            "vtable counts",
        ),
        ("f:1:1\n 1: 1\n !Attributes: 1\n", "--binary", "attributes"),
        ("[f]:1:1\n 1: g:1\n  !Attributes: 1\n", "--extbinary", "callees within contexts"),
        ("f:1:1\n 1.65536: 1\n", "--gcc", "discriminators"),
        ("f:7:1\n 1: 1\n", "--gcc", "totals"),
        ("f:1:1\n 1: 1\n", "--text --prof-sym-list=in", "symbol list"),
        ("f:1:1\n 1: 1\n", "--text --use-md5", "-use-md5 is ignored"),
    ],
)
def test_no_loss_is_silent(text, options, lost):
    (warning,) = profmill(
        "merge", write("in", text), *options.split(), "-o", "out"
    ).err.splitlines()
    assert lost in warning and "f" in ours("out")


def test_an_unknown_section_is_skipped_and_reported():
    profmill("merge", write("in", SMALL), "-o", "binary")
    data = bytearray(Path("binary").read_bytes())
    data[18 + 2 * 32] = 99  # the type of the unused table of contexts
    result = profmill("merge", "--text", write("unknown", bytes(data)))
    assert result.out == SMALL and "unknown: left out 1 section of an unknown type" in result.err


@pytest.mark.threads
@pytest.mark.parametrize("style", STYLES)
def test_output_is_the_same_at_any_thread_count(style):
    inputs = Program(7, style, 700).files(3)
    profmill("merge", inputs[0], "-o", "binary")
    inputs.append("binary")
    layout = f"--convert-sample-profile-layout={'flat' if style == 'probes' else 'nest'}"
    for options in ([], [layout, "--generate-merged-base-profiles", "--compress-all-sections"]):
        expected = profmill("merge", *inputs, *options, "-j1").bytes
        if style != "contexts":  # whose attributes come from the first input
            random.Random(1).shuffle(inputs)
        for mode in ("any", "all"):
            result = profmill("merge", *inputs, *options, "-j5", f"--failure-mode={mode}")
            assert result.bytes == expected


@pytest.mark.threads
def test_a_large_input_counts_whole_or_not_at_all():
    text = Program(3, "lines", 300).profile()
    good = write("good", text * (1 + (4 << 20) // len(text)))
    bad = write("bad", good.read_text() + " oops\n")
    result = profmill("merge", "--text", "--failure-mode=all", "-j4", good, bad, good, bad)
    assert result.out == ours(good, good)
    assert f"bad: line {good.read_text().count(chr(10)) + 1}: " in result.err


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["any", "all"])
def test_memory_follows_the_output(mode):
    inputs = Program(4, "lines", 6000).files(4)
    command = PROFMILL, "merge", "-j1", f"--failure-mode={mode}", "-o", "out"
    assert peak_kilobytes(*command, *inputs * 10) < 1.1 * peak_kilobytes(*command, *inputs)


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["any", "all"])
def test_memory_follows_the_output_on_two_threads(mode):
    """A thread that misses a short merge saves its buffers and its share of a staged input. So the
    profile is large beside those: 56 inputs, each with functions of its own."""
    body = "".join(f" {line}: 1\n" for line in range(100))
    texts = ["".join(f"f{i}_{j}:100:1\n{body}" for j in range(1000)) for i in range(56)]
    texts[0] += "#" * (4 << 20)  # large inputs share a stage
    inputs = [write(f"in{i}", text) for i, text in enumerate(texts)]
    command = PROFMILL, "merge", "-j2", f"--failure-mode={mode}", "-o", "out"
    assert peak_kilobytes(*command, *inputs * 10) < 1.1 * peak_kilobytes(*command, *inputs)
