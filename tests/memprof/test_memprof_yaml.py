"""MemProf's YAML and indexed forms, against llvm-profdata."""

import json
import random
import re
import struct
from pathlib import Path

import pytest
from support.heap_model import HOT_COLD, entries_of, parts_of, random_yaml, word
from support.tools import profdata, profmill, saved_forms, starve, write

IR = ":ir\nmain\n7\n1\n5\n"
HEAP = """\
---
HeapProfileRecords:
  - GUID: main
    AllocSites:
      - Callstack:
          - { Function: main, LineOffset: 1, Column: 2, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 3
          TotalSize: 50
    CallSites:
      - Frames:
          - { Function: main, LineOffset: 4, Column: 5, IsInlineFrame: false }
"""
CALLEES = HEAP + "        CalleeGuids: [ 0x1, 0x2 ]\n"
ACCESSES = """\
---
DataAccessProfiles:
  SampledRecords:
    - Symbol: table
      AccessCount: 10
      Locations:
        - FileName: a.c
          Line: 1
  KnownColdSymbols:
    - spare
"""
RANDOM = ["--memprof-random-hotness", "--memprof-random-hotness-seed=7"]
versions = pytest.mark.parametrize("version", [2, 3, 4])


def shown(path, tool=profdata):
    return tool("show", "--memory", path).out


def merged(*arguments):
    """As the peer reads it, after a silent merge."""
    assert profmill("merge", *arguments, "-o", "out").err == ""
    return shown("out")


def memprof_version(path):
    content = Path(path).read_bytes()
    return word(content, word(content, 40))


@versions
@pytest.mark.parametrize("seed", range(8))
def test_random_profiles_agree_with_the_peer(version, seed):
    options = [f"--memprof-version={version}", *["--memprof-full-schema"] * (seed % 2)]
    fields = HOT_COLD + ["MaxSize", "DataTypeId"] * (seed % 2)
    write("in", random_yaml(random.Random(seed), version, fields))
    profdata("merge", "in", *options, "-o", "theirs")
    expected = shown("theirs")
    assert shown("theirs", profmill) == expected
    assert parts_of(merged("in", *options)) == parts_of(expected)
    assert shown("out", profmill) == shown("out")
    for again in ("theirs", write("shown", expected)):
        assert parts_of(merged(again, *options)) == parts_of(expected)


@pytest.mark.parametrize("seed", range(4))
def test_any_layout_of_yaml_means_the_same(seed):
    text = random_yaml(random.Random(seed))
    expected = profmill("merge", write("in", text)).bytes
    forms = saved_forms(text)
    forms["quoted"] = re.sub(r"(Function|GUID): ([\w.]+)", r'"\1": "\2"', text)
    forms["comments"] = "# é\n---\n# none\n" + text.replace("Sites:\n", "Sites: # these\n")
    forms["no markers"] = text[4:-4]
    for name, content in forms.items():
        assert profmill("merge", write(name, content)).bytes == expected, name


@pytest.mark.threads
def test_every_input_counts_whatever_the_order_and_threads():
    texts = [random_yaml(random.Random(seed), 3, first_function=5 * seed) for seed in range(6)]
    paths = [write(f"{number}.yaml", text) for number, text in enumerate(texts)]
    alone = [entries_of(merged(path)) for path in paths]
    profdata("merge", paths[0], "-o", "indexed")
    inputs = ["indexed", *paths[1:], paths[1]]
    allocations, calls = entries_of(merged(*inputs, "-j4"))
    assert allocations == sum((each[0] for each in alone), alone[1][0])
    assert calls == {call: 1 for each in alone for call in each[1]}
    assert profmill("merge", *reversed(inputs), "-j1").bytes == Path("out").read_bytes()


def test_callees_and_data_accesses_are_joined():
    other = CALLEES.replace("0x1, 0x2", "0x2, 0x3")
    texts = [CALLEES, other, ACCESSES, ACCESSES.replace("a.c", "b.c"), ACCESSES]
    text = merged(*(write(f"{number}", text) for number, text in enumerate(texts)))
    assert sorted(re.search(r"CalleeGuids: +\[ (.*) \]", text)[1].split(", ")) == [
        "0x1",
        "0x2",
        "0x3",
    ]
    assert "AccessCount:     30\n" in text and text.count("- spare") == 1
    assert sorted(re.findall(r"FileName: +(.*)", text)) == ["a.c", "b.c"]


def test_weights_multiply_the_totals():
    text = merged(f"--weighted-input=4,{write('a', HEAP + ACCESSES[4:])}")
    assert "AllocCount:      12\n" in text and "TotalSize:       200\n" in text
    assert "AccessCount:     40\n" in text
    assert "counter overflow" in profmill("merge", f"--weighted-input={2**31},a", status=1).err


def test_the_default_version_loses_nothing_and_a_lower_one_says_what():
    for text, version in (HEAP, 3), (CALLEES, 4), (ACCESSES, 4):
        merged(write("in", text))
        assert memprof_version("out") == version
    merged(write("in", HEAP), "--memprof-version=4")
    merged(Path("out").rename("latest"))
    assert memprof_version("out") == 4
    lower = profmill("merge", write("in", CALLEES + ACCESSES[4:]), "--memprof-version=3")
    assert "left out the callees of calls and the data access profile" in lower.err
    fuller = write("fuller", HEAP.replace("TotalSize", "MaxSize"))
    assert "--memprof-full-schema keeps them" in profmill("merge", fuller).err


def test_counts_and_memprof_data_share_a_file():
    expected = merged(write("heap", HEAP))
    assert merged("heap", write("counts", IR)) == expected
    assert merged(Path("out").rename("both"), "counts") == expected
    assert "Maximum function count: 10\n" in profdata("show", "out").out
    assert profmill("show", "out").out == profdata("show", "out").out
    text = profmill("merge", "both", "--text")
    assert text.out == profdata("merge", "both", "--text").out
    assert "both: left out all MemProf data" in text.err
    assert "neither filtered nor renamed" in profmill("merge", "both", "--function=x").err


@pytest.mark.parametrize(
    "options",
    [
        ["--memprof-ave-lifetime-cold-threshold=0"],
        ["--memprof-lifetime-access-density-cold-threshold=1e9"],
        ["--memprof-use-hot-hints"],
        ["--memprof-use-hot-hints", "--memprof-min-ave-lifetime-access-density-hot-threshold=0"],
        RANDOM,
    ],
    ids=lambda options: options[-1],
)
def test_hotness_options_agree_with_the_peer(options):
    line = [write("in", random_yaml(random.Random(5))), "--memprof-version=4"]
    plain = merged(*line)
    said = [
        tool("merge", *line, *options, "-o", tool.__name__).err for tool in (profmill, profdata)
    ]
    assert said[0] == said[1]
    assert parts_of(shown("profmill")) == parts_of(shown("profdata")) != parts_of(plain)


@pytest.mark.parametrize(
    "line, message",
    [
        ("merge heap front-end", "Cannot merge MemProf profile with Clang generated profile."),
        ("merge heap --for=clang-18", "only LLVM 19 and later"),
        ("merge heap --for=clang-20 --memprof-version=4", "only LLVM 21 and later"),
        ("merge heap --indexed-version=7", "it has MemProf data, which would be lost"),
        ("merge heap --memprof-version=1", "2 to 4 are written"),
        ("show --memory front-end", "front-end: it holds no MemProf data"),
        ("show heap --json", "JSON output is not supported for MemProf"),
        ("overlap heap heap", "heap: it is a MemProf profile"),
    ],
)
def test_what_cannot_work_is_refused(line, message):
    write("heap", HEAP)
    write("front-end", IR[4:])
    assert message in profmill(*line.split(), status=1).err


def test_options_without_effect_are_named():
    write("counts", IR)
    assert "no effect without MemProf" in profmill("merge", "counts", "--memprof-version=3").err
    assert "no effect" in profmill("show", write("heap", HEAP), "--counts").err
    assert "no effect without a raw" in profmill("show", "heap", "--profiled-binary=x").err


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("GUID: main", "GUID: 123", "'123' is neither a hexadecimal GUID nor a function (line 3)"),
        ("GUID: main", "GUID: 0xg", "'0xg' is neither"),
        ("TotalSize", "TotalSise", "unknown key 'TotalSise'"),
        ("AllocCount: 3", f"AllocCount: {2**32}", "'AllocCount' has more than 32 bits (line 8)"),
        (" Column: 2,", "", "the key 'Column' is missing"),
        ("LineOffset: 4", "LineOffset: -4", "'-4' in 'LineOffset'"),
        ("    CallSites", "---\n    CallSites", "a second document"),
        (HEAP[23:], " []", "The profile is empty."),
    ],
)
def test_bad_yaml_is_placed_and_adds_nothing(old, new, message):
    expected = profmill("merge", write("good", HEAP)).bytes
    bad = write("bad", HEAP.replace(old, new))
    result = profmill("merge", "good", bad, "--failure-mode=warn")
    assert "warning: bad: " in result.err and message in result.err
    assert result.bytes == expected


def test_a_stack_past_the_limit_is_refused():
    frame = HEAP.splitlines(True)[5]
    assert merged(write("in", HEAP.replace(frame, frame * 10_000))).count("Column: 2") == 10_000
    deeper = write("in", HEAP.replace(frame, frame * 10_001))
    assert "over 10000 frames" in profmill("merge", deeper, status=1).err


def test_older_sections_are_named_and_counts_stay_readable():
    write("counts", IR)
    profmill("merge", write("heap", HEAP), "counts", "-o", "both")
    content = bytearray(Path("both").read_bytes())
    for stored, version in (1, 1), (5, 5), (len(content), 0):
        struct.pack_into("<Q", content, word(content, 40), stored)
        error = profmill("merge", write("other", content), status=1).err
        assert f"MemProf version {version} not supported" in error
    assert "Total functions: 1" in profmill("show", "other").out


@versions
def test_a_damaged_section_is_refused_whole_or_read(version):
    rng = random.Random(version)
    write("heap", random_yaml(random.Random(1), version))
    profmill("merge", "heap", write("counts", IR), f"--memprof-version={version}", "-o", "whole")
    whole = Path("whole").read_bytes()
    for number in range(600):
        content = bytearray(whole)
        content[rng.randrange(word(whole, 40), word(whole, 48))] = rng.choice([0, 1, 127, 255])
        write(f"in/{number}", content)
    profmill("merge", "in", "--failure-mode=warn", "--report=report", "-o", "out")
    inputs = json.loads(Path("report").read_text())["inputs"]
    good = sum(each["status"] == "merged" for each in inputs)
    assert 0 < good < len(inputs)
    assert f"Maximum function count: {5 * good}\n" in profdata("show", "out").out
    assert parts_of(shown("out"))[:2] == parts_of(shown("out", profmill))[:2]


@versions
@pytest.mark.parametrize("line", ["merge heap indexed", "show --memory indexed"])
def test_any_allocation_may_fail(version, line):
    option = f"--memprof-version={version}"
    profmill("merge", write("heap", CALLEES + ACCESSES[4:]), option, "-o", "indexed")
    options = [option, *RANDOM] if "merge" in line else []
    starve(*line.split(), *options)
