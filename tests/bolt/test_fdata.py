"""Merging fdata: the rules, bad input, and agreement with merge-fdata."""

import json
import os
import random
from collections import defaultdict
from pathlib import Path

import pytest

from support.tools import (
    PROFMILL,
    llvm,
    peak_kilobytes,
    profmill,
    run,
    saved_forms,
    shared_samples,
    write,
)

MAX = 2**64 - 1
BRANCHES = "1 main 10 1 main 2a 1 5\n1 main 30 1 café 0 0 7\n4 main 8 3 [heap] 7ffc12345678 2\n"
SAMPLES = "boltedcollection\nno_lbr cycles:u:\n1 café 4 9\n1 main 10 5\n4 main 8 4 table 0 2\n"


def merge(*texts, options=(), **more):
    paths = [write(f"{number}.fdata", text) for number, text in enumerate(texts)]
    return profmill("merge", *options, *paths, **more)


def test_each_column_of_each_record_is_summed():
    assert merge(BRANCHES, BRANCHES).out == (
        "1 main 10 1 main 2a 2 10\n1 main 30 1 café 0 0 14\n4 main 8 3 [heap] 7ffc12345678 4\n"
    )
    assert merge(SAMPLES, SAMPLES).out == (
        "boltedcollection\nno_lbr cycles:u:\n1 café 4 18\n1 main 10 10\n4 main 8 4 table 0 4\n"
    )


def test_records_are_sorted_with_memory_last():
    lines = [
        "0 [unknown] 0 1 z 0 0 1\n",
        "1 a 9 1 b 0 0 0\n",
        "1 a 10 0 libc.so 5 0 1\n",
        "1 a 10 1 a f 0 1\n",
        "1 a 10 1 a 11 0 1\n",
        "1 ab 0 1 a 0 0 1\n",
        "2 a/1 0 2 a/1 4 0 1\n",
        "3 [unknown] 0 3 [unknown] ffffffffffffffff 1\n",
        "4 a 0 5 b/1 0 1\n",
    ]
    assert merge("".join(reversed(lines))).out == "".join(lines)


def test_names_keep_their_escapes():
    text = "1 a\\ 1\\ b 0 1 c\\\\ 4 0 1\n1 x\\  0 1 x\\  0 0 1\n"
    assert merge(text).out == text
    assert merge(text, options=["--function=^a 1 b$"]).out == text.splitlines(True)[0]


def test_other_spellings_are_the_same_record():
    other = "  1   main  00000000A  1  main   B 01  000000000002\n"
    assert merge("1 main a 1 main b 1 1\n", other).out == "1 main a 1 main b 2 3\n"


def test_header_lines_keep_their_order():
    usual, turned = "boltedcollection\nno_lbr\n", "no_lbr\nboltedcollection\n"
    for one, other, header in [(usual,) * 3, (usual, turned, turned), (turned, usual, turned)]:
        assert merge(one + "1 a 0 1\n", other + "1 a 0 1\n").out == header + "1 a 0 2\n"
    assert merge(turned).out == turned


@pytest.mark.parametrize("text", [BRANCHES, SAMPLES])
def test_text_as_people_save_it(text):
    for name, saved in saved_forms(text).items():
        result = merge(saved)
        assert (result.out, result.err) == (text, ""), name
    assert "UTF-16" in merge(text, text.encode("utf-16"), status=1).err
    assert "CR alone" in merge(text.replace("\n", "\r"), status=1).err


def test_a_name_longer_than_a_part():
    text = f"1 {'n' * 600_000} 0 1 b 0 0 1\n"
    assert merge(text + text).out == text.replace("0 1\n", "0 2\n")


def test_weights_and_saturation():
    write("a", "1 a 0 1 b 0 2 5\n")
    assert profmill("merge", "--weighted-input=3,a", "a").out == "1 a 0 1 b 0 8 20\n"
    result = merge(f"1 a 0 1 b 0 1 {MAX}\n1 c 0 1 c 0 0 {MAX}\n", "1 a 0 1 b 0 1 100\n")
    assert result.out == f"1 a 0 1 b 0 2 {MAX}\n1 c 0 1 c 0 0 {MAX}\n"
    assert result.err == "warning: a: counter overflow: a count stopped at 2^64-1\n"
    assert profmill("merge", f"--weighted-input={2**62},a").out == f"1 a 0 1 b 0 {2**63} {MAX}\n"


def test_differing_events_are_all_listed():
    result = merge("no_lbr cycles:u:\n1 a 0 1\n", "no_lbr cpu-clock cycles:u:\n1 a 0 1\n")
    assert result.out == "no_lbr cpu-clock cycles:u:\n1 a 0 2\n"
    assert "warning: 1.fdata: merging profiles with different sampling events" in result.err
    result = merge("no_lbr\n1 a 0 1\n", "no_lbr cycles\n1 a 0 1\n")
    assert (result.out, result.err) == ("no_lbr cycles\n1 a 0 2\n", "")


@pytest.mark.parametrize("mode", ["any", "all", "warn"])
@pytest.mark.parametrize(
    "word, with_it, without",
    [
        ("no_lbr", "no_lbr\n1 a 0 1\n", BRANCHES),
        ("no_lbr", "no_lbr\n1 a 0 1\n", "1 a 0 1\n"),  # which is malformed too
        ("boltedcollection", "boltedcollection\n" + BRANCHES, BRANCHES),
    ],
)
def test_sorts_do_not_mix(mode, word, with_it, without):
    result = merge(without, without, with_it, options=[f"--failure-mode={mode}"], status=1)
    assert result.out == ""
    assert result.err == (
        f"error: cannot mix profile with and without {word}: 0.fdata (without), 2.fdata (with)\n"
    )


def test_files_without_records_count_as_empty():
    result = merge("", "no_lbr cycles\n", "\n \n", BRANCHES, options=["--report=report.json"])
    assert result.out == BRANCHES
    assert "3 were empty" in result.err
    report = json.loads(Path("report.json").read_text())
    assert [entry["status"] for entry in report["inputs"]] == ["empty"] * 3 + ["merged"]
    assert merge("", "no_lbr cycles\n").out == "no_lbr cycles\n"


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("1 a 0 1 b 0 0 51 a 0 1 b 0 0 5", "it has 15 fields, but a branch record has 8"),
        ("1 a 0 1 b 0 5", "it has 7 fields, but a branch record has 8"),
        ("4 a 0 4 b 0 0 5", "it has 8 fields, but a memory record has 7"),
        ("1 a", "it has 2 fields"),
        ("1 a\\", "it has 2 fields"),
        ("no_lbr", "entry type"),
        ("6 a 0 1 b 0 0 5", "entry type"),
        ("1 a 0 4 b 0 0 5", "entry type"),
        ("11 a 0 1 b 0 0 5", "entry type"),
        ("1 a\0 0 1 b 0 0 5", "name"),
        ("1 a 0x10 1 b 0 0 5", "offset"),
        ("1 a 0 1 b 10000000000000000 0 5", "offset"),
        ("1 a 1é 1 b 0 0 5", "offset"),
        ("1 a 0 1 b 0 f 5", "misprediction count"),
        ("1 a 0 1 b 0 0 -5", "execution count"),
        (f"1 a 0 1 b 0 0 {MAX + 1}", "execution count"),
    ],
)
def test_a_malformed_line_is_named(line, complaint):
    write("out", "old")
    for rest in ("", "\n" + BRANCHES):
        result = merge(BRANCHES + "\n" + line + rest, options=["-o", "out"], status=1)
        assert "0.fdata: Malformed / corrupted" in result.err
        assert complaint in result.err and "(line 5: " in result.err
    assert Path("out").read_text() == "old"


@pytest.mark.threads
def test_no_part_of_a_bad_file_is_merged():
    bad = "no_lbr other\n" + "1 main 10 5\n1 new 0 1\n" * 60_000 + "1 main\n" + "1 a 0 1\n" * 60_000
    good = "no_lbr cycles\n1 main 10 1\n"
    result = merge(bad, good, "Read me\n", options=["--failure-mode=all", "-j4"])
    assert result.out == good
    assert "line 120002" in result.err and "2 were skipped" in result.err


def test_binary_encodings_are_refused():
    assert "BOLT profiles are text" in merge(BRANCHES, options=["--extbinary"], status=1).err


def random_profiles(rng, no_lbr, lines):
    """Some files' text, and the sums of their records."""
    names = [
        "".join(
            rng.choices(["_Z", "a", "7", "/", "é", "\\ ", "\\\\", "x" * 40], k=rng.randint(1, 9))
        )
        for _ in range(lines // 20)
    ]

    def number():
        return rng.getrandbits(rng.choice([2, 2, 8, 20, 28, 33, 44]))

    def key(source):
        memory = 3 * (rng.random() < 0.1)
        text = f"{1 + memory} {source} {number():x}"
        if no_lbr and not memory:
            return text, 1
        target = source if rng.random() < 0.6 else rng.choice(names)
        return (
            f"{text} {rng.choice([0, 1, 1, 1, 2]) + memory} {target} {number():x}",
            2 - memory // 3,
        )

    keys = [key(name) for name in names for _ in range(rng.randint(1, 40))]
    texts, sums = [], defaultdict(lambda: [0, 0])
    for _ in range(4):
        chosen = [entry for entry in keys if rng.random() < 0.7] + rng.choices(keys, k=lines // 4)
        text = ["no_lbr\n"] * no_lbr
        for start, columns in chosen:
            counts = [number() for _ in range(columns)]
            sums[start] = [old + new for old, new in zip(sums[start], counts)]
            text.append(" ".join([start, *map(str, counts)]) + "\n")
        texts.append("".join(text))
    return texts, [" ".join([start, *map(str, counts)]) for start, counts in sums.items()]


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(6))
def test_random_profiles_in_any_order_and_on_any_threads(seed):
    no_lbr = seed % 2
    texts, sums = random_profiles(random.Random(seed), no_lbr, 8000 if seed < 2 else 300)
    ours = merge(*texts, options=["-j1"]).out
    assert sorted(ours.splitlines()[no_lbr:]) == sorted(sums)
    theirs = run(llvm("merge-fdata"), *Path().glob("*.fdata")).out
    assert sorted(ours.splitlines()) == sorted(theirs.splitlines())
    assert merge(*reversed(texts), options=["-j5", "--failure-mode=warn"]).out == ours
    assert merge(ours, options=["-j3"]).out == ours


def test_damaged_files_count_whole_or_not_at_all():
    rng = random.Random(1)
    good = random_profiles(rng, False, 40)[0][0].encode()
    for number in range(400):
        damaged = bytearray(good[: rng.randint(1, len(good))] if number % 2 else good)
        damaged[rng.randrange(len(damaged))] = rng.choice(b" \n\\\0\xff19fg-")
        write(f"in/{number}", bytes(damaged))
    write("good", good)
    lenient = profmill("merge", "good", "in", "--failure-mode=all", "--report=report.json")
    inputs = json.loads(Path("report.json").read_text())["inputs"]
    merged = [entry["path"] for entry in inputs if entry["status"] == "merged"]
    assert 20 < len(merged) < 380
    assert profmill("merge", *merged).bytes == lenient.bytes


def plain_records(rng, lines, no_lbr):
    """Records as BOLT writes them, with names and numbers of all lengths."""

    def place():
        size = rng.choice([1, 2, 9, 29, 30, *range(59, 66), *range(124, 129), 300])
        return f"{rng.randrange(3)} " + "n" * (size - 1) + rng.choice("ab1é")

    def number():
        return rng.getrandbits(rng.choice([1, 1, 1, 4, 4, 8, 8, 12, 23, 24, 28, 29, 64]))

    def record(source):
        if no_lbr:
            return f"{source} {number():x} {number() >> rng.choice([0, 9])}\n"
        target = rng.choice([source, place()])
        return f"{source} {number():x} {target} {number():x} {number() % 999} {number() >> 9}\n"

    sources = [place() for _ in range(lines // 3)]
    return "".join(record(source) for source in sources for _ in range(rng.randint(1, 5))).encode()


@pytest.mark.skipif("avx512bw" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX-512")
@pytest.mark.parametrize("header", [b"", b"no_lbr\n"])
def test_the_vector_parser_agrees_with_the_general_one(header):
    rng = random.Random(1)
    pieces = [
        b"",
        b"",
        b"  ",
        b"1 ",
        b" 1",
        *(bytes([c]) for c in b"   \n\n\r\t\\\0\xff/039:@AF`afg"),
    ]
    write("in/whole", header + plain_records(rng, 20_000, header))
    for number in range(4000):
        text = bytearray(plain_records(rng, 12, header))
        # A separator that is lost here may turn up there.
        separators = [at for at, byte in enumerate(text) if byte <= 32]
        for _ in range(rng.randint(1, 2)):
            at = max(rng.choice(separators) + rng.randint(-2, 2), 0)
            text[at : at + rng.randrange(3)] = rng.choice(pieces)
        write(f"in/{number}", header + plain_records(rng, 3, header) + text)
    results = []
    for variant in ("avx512", "portable"):
        options = ["--failure-mode=all", "--report=report.json"]
        result = profmill("merge", "in", *options, env={"PROFMILL_SIMD": variant})
        results.append((result.bytes, Path("report.json").read_bytes()))
    assert results[0] == results[1]
    assert 400 < json.loads(results[0][1])["totals"]["merged"] < 3600


@pytest.mark.parametrize("path", shared_samples("llvm/bolt-fdata/*"))
def test_public_samples(path):
    theirs = run(llvm("merge-fdata"), path, path).out
    assert sorted(profmill("merge", path, path).out.splitlines()) == sorted(theirs.splitlines())


@pytest.mark.unsanitized
@pytest.mark.parametrize("mode", ["any", "warn"])
def test_memory_follows_the_output(mode):
    text = "".join(f"1 f{line // 10} {line:x} 1 g 0 0 1\n" for line in range(1000))
    write("large", text * 3000)
    first = write("many/0", text)
    for number in range(1, 3000):
        os.link(first, f"many/{number}")
    for inputs in ("large", "many"):
        command = [PROFMILL, "merge", "-j2", f"--failure-mode={mode}", inputs, "-o", "out"]
        assert peak_kilobytes(*command) < 8000
        assert Path("out").read_text().count(" 3000\n") == 1000
