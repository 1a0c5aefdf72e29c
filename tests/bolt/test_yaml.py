"""Merging BOLT's YAML profiles."""

import json
import random
from pathlib import Path

import pytest
import yaml

from support.bolt_yaml import facts, load
from support.tools import llvm, profmill, run, saved_forms, shared_samples, write

MAX = 2**64 - 1
HEADER = """\
---
header:
  profile-version: 1
  binary-name:     a.out
  binary-build-id: '<unknown>'
  profile-flags:   [ lbr, memevent ]
  profile-origin:  branch profile reader
  profile-events:  'cycles:u'
  dfs-order:       false
  hash-func:       xxh3
"""
TABLE = """\
pseudo_probe_desc:
  gs:              [ 0xE76721136E0B9E84, 0x2 ]
  gh:              [ 1, 0 ]
  hs:              [ 0x30000FFFFFFFF, 0x10 ]
"""
FUNCTIONS = """\
functions:
  - name:            main
    fid:             1
    hash:            0x50BBA3441D436491
    exec:            3
    extern:          2
    nblocks:         4
    blocks:
      - bid:             0
        insns:           5
        hash:            0xAB00
        exec:            3
        events:          4
        calls:           [ { off: 0x7, fid: 2, cnt: 5, pp: 6, ppn: 1, ind: true }, \
{ off: 0x7, fid: 2, disc: 1, cnt: 6, mis: 1 } ]
        succ:            [ { bid: 3, cnt: 1, mis: 1 }, { bid: 1, cnt: 0 } ]
        probes:          [ {  }, { blk: [ 1, 2 ], ids: [ 1 ] } ]
      - bid:             3
        insns:           1
        probes:          [ { blx: 9, call: [ 2 ], icall: [ 3 ], id: 1 } ]
    inline_tree:     [ {  }, { g: 1, cs: 3 }, { p: 1, cs: 2 } ]
  - name:            'leaf/1'
    fid:             2
    hash:            0x0
    exec:            11
    nblocks:         0
"""
FULL = HEADER + FUNCTIONS + TABLE + "...\n"


def merge(*texts, options=(), **more):
    paths = [write(f"{number}.yaml", text) for number, text in enumerate(texts)]
    return profmill("merge", *options, *paths, **more)


def changed(old, new, text=FULL):
    assert old in text
    return text.replace(old, new, 1)


def test_one_profile_comes_out_as_it_went_in():
    result = merge(FULL)
    assert (result.out, result.err) == (FULL, "")


def test_every_count_is_summed_and_weighted():
    write("a", FULL)
    merged = load(profmill("merge", "a", "--weighted-input=2,a").out)
    assert facts(merged) == facts(*[load(FULL)] * 3)


def test_saturation():
    result = merge(FULL, changed("cnt: 5", f"cnt: {MAX}"))
    assert f"cnt: {MAX}, pp: 6" in result.out
    assert "main: counter overflow" in result.err


def test_text_as_people_and_other_writers_save_it():
    forms = saved_forms(FULL)
    forms["comments"] = "# run 1\n" + FULL.replace("\n  - ", " # next\n  - ")
    forms["no markers"] = FULL[4:-4]
    forms["wrapped"] = FULL.replace(", cnt", ", \n                cnt")
    forms["sorted keys"] = yaml.dump(load(FULL))
    forms["flows"] = yaml.dump(load(FULL), default_flow_style=None, sort_keys=False)
    for name, text in forms.items():
        result = merge(text)
        assert load(result.out) == load(FULL) and result.err == "", name
    assert "UTF-16" in merge(FULL, FULL.encode("utf-16"), status=1).err


@pytest.mark.parametrize(
    "name",
    ["it's", 'a"b\\', "a: b #c", "café", "tab\t\n\x01\x85\u2028", "true", "12", "-", " a ", "a, b"],
)
def test_names_stay_text(name):
    merged = merge(changed("'leaf/1'", json.dumps(name))).out
    assert load(merged)["functions"][1]["name"] == name
    assert load(run(llvm("merge-fdata"), write("a", merged)).out)["functions"][1]["name"] == name


def test_inline_trees_keep_their_meaning():
    other = HEADER + (
        "functions:\n"
        "  - { name: f, fid: 3, hash: 1, exec: 1, nblocks: 1, inline_tree: [ { }, { g: 1 } ] }\n"
        "pseudo_probe_desc: { gs: [ 7, 2 ], gh: [ 0, 1 ], hs: [ 8, 0x30000FFFFFFFF ] }\n"
    )
    merged = merge(FULL, other).out
    assert facts(load(merged)) == facts(load(FULL), load(other))
    assert len(load(merged)["pseudo_probe_desc"]["gs"]) == 3
    assert merge(other, FULL).out == merged


def test_inline_trees_without_their_table():
    bare = changed(TABLE, "")
    assert merge(bare).out == bare
    assert merge(changed("g: 1,", "g: 9,", bare), FULL).out == merge(FULL, FULL).out
    result = merge(changed("main", "other", bare), FULL)
    assert result.out.count("inline_tree") == 1
    assert "0.yaml: other: left out its inline tree" in result.err


def test_headers_are_joined():
    other = changed("a.out", "b.out").replace("<unknown>", "f00d").replace("cycles:u", "branches")
    result = merge(FULL, other.replace("branch profile reader", "perf data aggregator"), other)
    header = load(result.out)["header"]
    assert (header["binary-name"], header["binary-build-id"]) == ("a.out", "<unknown>")
    assert header["profile-origin"] == "branch profile reader; perf data aggregator"
    assert header["profile-events"] == "branches,cycles:u"
    assert result.err.count("warning: 1.yaml: ") == result.err.count("\n") == 3


def test_unknown_keys_are_not_dropped_in_silence():
    result = merge(changed("    nblocks:", "    colour: [ { a: [ 1 ] } ]\n    nblocks:"))
    assert result.out == FULL
    assert "'colour'" in result.err
    assert "'colour'" in profmill("show", "0.yaml").err


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("lbr,", "sample,", "cannot merge brstack profile with non-brstack profile"),
        ("  hash-func:       xxh3\n", "", "cannot merge profiles with different hash functions"),
        ("  dfs-order:       false\n", "", "with and without dfs-order"),
        ("fid:             1", "fid: 5", "main: ID mismatch"),
        ("0x50BBA3441D436491", "1", "main: hash mismatch"),
        ("nblocks:         4", "nblocks: 5", "main: number of basic blocks mismatch"),
        ("insns:           1", "insns: 2", "main: BB #3: number of instructions in block mismatch"),
        ("0xAB00", "1", "main: BB #0: basic block hash mismatch"),
        (FULL, "1 main 0 1 main 4 0 1\n", "cannot mix YAML and legacy formats"),
    ],
)
def test_inputs_that_do_not_go_together(old, new, complaint):
    result = merge(FULL, FULL, changed(old, new), options=["--failure-mode=warn"], status=1)
    assert complaint in result.err and "0.yaml" in result.err and "2.yaml" in result.err
    assert result.out == ""


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ("version: 1", "version: 2", "using version 2"),
        ("memevent", "other", "unknown profile flag 'other' (line 6)"),
        ("xxh3", "md5", "unknown hash function 'md5' (line 10)"),
        ("false", "maybe", "neither true nor false (line 9)"),
        ("exec:            11", "exec: -1", "'-1' in 'exec' is not a whole number of 64 bits"),
        ("fid:             2", f"fid: {2**32}", "of 32 bits (line 32)"),
        ("ppn: 1", f"ppn: {2**31}", "'ppn' is above"),
        ("        insns:           1\n", "", "the key 'insns' is missing"),
        ("extern: ", "exec: ", "the key 'exec' is repeated (line 16)"),
        ("bid:             3", "bid: 4", "main: bad basic block index: 4"),
        ("{ bid: 3", "{ bid: 4", "main: bad successor index: 4"),
        ("[ { bid: 3", "[ 3, { bid: 3", "a map was expected in 'succ' (line 25)"),
        ("{ g: 1", "{ g: 2", "'g: 2', which 'gs' lacks"),
        ("[ 1, 0 ]", "[ 1, 2 ]", "'gh' does not give"),
        ("0x10 ]\n...\n", "0x1", "malformed YAML profile: did not find expected"),
        ("...\n", "...\n" + FULL, "a second document starts (line 41)"),
        ("main", "*alias", "aliases are not supported (line 12)"),
        ("main", "m\0n", "(line 12)"),
        ("...\n", "deep: " + "[" * 100_000, "nested more than 32 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_adds_nothing(old, new, complaint):
    result = merge(changed(old, new), FULL, options=["--failure-mode=all"])
    assert result.out == FULL
    assert "warning: 0.yaml: " in result.err and complaint in result.err


def test_a_profile_without_functions_is_empty():
    empty = HEADER + "functions:       []\n...\n"
    result = merge(empty, HEADER + "functions:\n")
    assert result.out == empty and "2 were empty" in result.err


def test_function_filter():
    result = merge(FULL, options=["--no-function=^main$"])
    assert [function["name"] for function in load(result.out)["functions"]] == ["leaf/1"]


def test_the_scanner_and_libyaml_agree_on_damaged_files():
    """A comment at the end makes the scanner give up."""
    rng = random.Random(1)
    pieces = [*" \n\t\r-:,'\"[]{}#&!0x.a", "\n  ", "- ", ": ", "...", "---", "", "", ""]
    for number in range(1500):
        text = FULL.replace(", cnt", ",\n         cnt")
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 2]) :]
        # Each gets names of its own, so that none disagrees with another.
        text = text.replace("main", f"main{number}").replace("leaf", f"leaf{number}")
        if f"main{number}" in text and f"leaf{number}" in text and text.startswith(HEADER):
            write(f"scanner/{number}", text)
            write(f"libyaml/{number}", text + "\n# end\n")
    results = []
    for folder in ("scanner", "libyaml"):
        result = profmill("merge", folder, "--failure-mode=all", "--report=report.json")
        inputs = json.loads(Path("report.json").read_text())["inputs"]
        results.append((result.out, [entry["status"] for entry in inputs]))
    assert results[0] == results[1]
    assert results[0][1].count("merged") > 50 and results[0][1].count("skipped") > 50


def random_profile(rng, functions):
    def some(count):
        return rng.sample(range(count), rng.randint(0, count))

    def count():
        return rng.getrandbits(rng.choice([1, 8, 40]))

    lines = [HEADER, "functions:\n"]
    for fid in [0, *(1 + number for number in some(functions))]:
        blocks = fid % 9
        lines.append(f"  - name: f{fid}\n    fid: {fid}\n    hash: {fid * 77:#x}\n")
        lines.append(f"    exec: {count()}\n    nblocks: {blocks}\n")
        for place, bid in enumerate(some(blocks)):
            calls = (f"{{ off: {off}, fid: {off + bid}, cnt: {count()} }}" for off in some(3))
            edges = (f"{{ bid: {to}, cnt: {count()}, mis: {count()} }}" for to in some(blocks))
            lines.append("    blocks:\n" * (place == 0) + f"      - bid: {bid}\n")
            lines.append(f"        insns: {bid + fid}\n        exec: {count()}\n")
            lines.append(f"        calls: [ {', '.join(calls)} ]\n")
            lines.append(f"        succ: [ {', '.join(edges)} ]\n")
    return "".join(lines)


@pytest.mark.threads
@pytest.mark.parametrize("seed, functions", [(1, 10), (2, 60), (3, 700)])
def test_random_profiles_in_any_order_and_on_any_threads(seed, functions):
    rng = random.Random(seed)
    texts = [random_profile(rng, functions) for _ in range(4)]
    ours = merge(*texts, options=["-j1"]).out
    theirs = run(llvm("merge-fdata"), *Path().glob("*.yaml")).out
    assert facts(load(ours)) == facts(*map(load, texts)) == facts(load(theirs))
    assert merge(*reversed(texts), options=["-j4"]).out == ours
    assert merge(ours).out == ours


@pytest.mark.parametrize("path", shared_samples("llvm/bolt-yaml/*"))
def test_public_samples(path):
    ours = load(profmill("merge", path, path).out)
    theirs = load(run(llvm("merge-fdata"), path, path).out)
    assert facts(ours) == facts(theirs) and ours["header"] == theirs["header"]
