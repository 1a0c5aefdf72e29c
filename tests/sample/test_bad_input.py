"""A damaged file gets an error with its place, and none of it is merged."""

import random
from pathlib import Path

import pytest
from support.sample_model import Program, ours
from support.tools import profmill, write

GOOD = "good:3:1\n 1: 3\n"
LIMIT = 2000


def refusal(content):
    """The message for a file, which is checked to count for nothing."""
    result = profmill(
        "merge", "--text", "--failure-mode=all", write("good", GOOD), write("bad", content)
    )
    assert result.out == GOOD
    assert "bad: " in profmill("show", "--sample", "bad", status=1).err
    return result.err


@pytest.mark.parametrize(
    "line, message",
    [
        (" 1: 2 g", "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*'"),
        (" 1: 2 :3", "Expected 'NUM"),
        (" 1: 18446744073709551616", "Expected 'NUM"),
        (" 1.4294967296: 1", "Expected 'NUM"),
        (" 1: -2", "Expected 'NUM"),
        (" 1:", "Expected 'NUM"),
        ("\t1: 2", "Expected 'NUM"),
        (" 65536: 1", "Illegal line offset"),
        ("g:1", "Expected 'mangled_name:NUM:NUM'"),
        ("[g]:1:1", "Expected no context"),
        (" !Checksum: 1", "Expected '!CFGChecksum"),
        ("g\0:1:1", "NUL byte"),
    ],
)
def test_bad_lines(line, message):
    error = refusal(f"{'f' * 70}:1:1\n\n 1: 1\n{line}\n 2: 2\n")
    assert "bad: line 4: " in error and message in error


def test_other_bad_text():
    assert "line 3: " in refusal("f:1:1\n !Attributes: 1\n 1: 1\n")
    assert "Expected '[context]" in refusal("[f:1:1\n")
    assert "Illegal line offset" in refusal("[f:-1 @ g]:1:1\n")
    assert "Unrecognized sample profile encoding format: line 2" in refusal("#\nhello\n")
    assert "UTF-16" in refusal(GOOD.encode("utf-16"))
    assert "CR alone" in refusal("f:1:1\r 1: 1\rg:5:4\r")


def nested(depth):
    return "f:1:1\n" + "".join(f"{' ' * level}1: f:1\n" for level in range(1, depth + 1))


def context(callers):
    return f"[{'f:1 @ ' * callers}f]:1:1\n"


@pytest.mark.parametrize("encoding", ["--text", "--binary", "--extbinary", "--gcc"])
def test_nesting_up_to_the_limit(encoding):
    text = nested(LIMIT) + " " * (LIMIT + 1) + "1: 1\n"
    profmill("merge", write("deep", text), encoding, "-o", "out")
    assert ours("out") == text
    assert ours("out", "out", "--convert-sample-profile-layout=flat").startswith("f:4002:")
    assert profmill("show", "out").out.count("inlined callee") == LIMIT


def test_contexts_up_to_the_limit():
    write("deep", "".join(context(callers) for callers in range(LIMIT + 1)))
    profmill("merge", "deep", "-o", "out")
    assert ours("out", "--convert-sample-profile-layout=nest").count("\n") == LIMIT + 1


def test_nesting_past_the_limit():
    assert f"line {LIMIT + 2}: callees are nested more than {LIMIT}" in refusal(nested(LIMIT + 1))
    assert f"more than {LIMIT} callers" in refusal(context(LIMIT + 1))
    binary = profmill("merge", "--binary", write("flat", "f:1:1\n")).bytes
    callee = bytes([1, 1, 0, 0, 1, 0])  # count, place, name, total, lines
    assert "nested more than" in refusal(binary[:-1] + callee * 1_000_000 + b"\0")
    gcc = profmill("merge", "--gcc", write("two", nested(1))).bytes
    start = gcc.index(b"\0\0\0\xac") + 20
    assert "nested more than" in refusal(gcc[:start] + gcc[start : start + 16] * 1_000_000)


@pytest.mark.parametrize("callers", [1, LIMIT])
def test_contexts_and_their_callees_share_the_limit_once_nested(callers):
    def deep(callees):
        text = "".join(map(context, range(callers + 1))) + nested(callees).removeprefix("f:1:1\n")
        return write("deep", text), "--convert-sample-profile-layout=nest"

    profmill("merge", *deep(LIMIT - callers), "-o", "out")
    assert ours("out").count("\n") == LIMIT + 1
    error = profmill("merge", *deep(LIMIT - callers + 1), "-o", "out", status=1).err
    assert f"callees are nested more than {LIMIT}" in error


def test_a_name_that_text_cannot_hold():
    binary = profmill("merge", "--binary", write("in", "f_g:1:1\n")).bytes
    for name in (b"f\ng", b"#fg", b"[f]"):
        write("odd", binary.replace(b"f_g", name))
        assert "cannot hold the name" in profmill("merge", "--text", "odd", status=1).err


def test_other_versions():
    binary = profmill("merge", write("in", GOOD)).bytes
    assert "it is 104, and only 103" in refusal(binary[:9] + b"\x68" + binary[10:])
    gcc = profmill("merge", "--gcc", "in").bytes
    assert "0x3 of GCC's format" in refusal(gcc[:4] + b"\3" + gcc[5:])


ENCODED = [
    ("lines", "--binary"),
    ("lines", "--gcc"),
    ("vtables", "--split-layout"),
    ("probes", "--use-md5"),
    ("probes", "--compress-all-sections"),
    ("contexts", "--extbinary"),
]


def encoded(style, option):
    return profmill("merge", *Program(1, style).files(1), option).bytes


def merge_all(variants):
    for number, content in enumerate(variants):
        write(f"damaged/{number}", content)
    return profmill("merge", "--sample", "--failure-mode=warn", "damaged", "-o", "out", status=None)


@pytest.mark.parametrize("style, option", ENCODED)
def test_every_cut_is_noticed(style, option):
    whole = encoded(style, option)
    end = whole.index(b"\0\0\0\xae\0\0\0\0") if option == "--gcc" else len(whole)
    cuts = [*range(9, 300), *range(300, end, 37), end - 1]
    result = merge_all(whole[:size] for size in cuts)
    assert result.status == 0 and result.err.count("cut short") == len(cuts)
    assert ours("out") == ""


@pytest.mark.parametrize("style, option", [*ENCODED, ("contexts", "--text"), ("vtables", "--text")])
def test_damage_never_crashes(style, option):
    whole, rng = encoded(style, option), random.Random(0)

    def damaged():
        data = bytearray(whole)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(rng.choice((300, len(data))))
            data[place] = rng.choice((0, 1, 10, 32, 58, 127, 128, 255, rng.randrange(256)))
        return bytes(data)

    result = merge_all(damaged() for _ in range(400))
    assert result.status == 0 or "cannot merge" in result.err
    assert "warning: damaged/" in result.err
    if Path("out").exists():
        profmill("show", "out")
