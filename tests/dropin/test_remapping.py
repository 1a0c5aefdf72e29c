"""`merge --remapping-file`."""

import random
import re
from dataclasses import replace

import pytest
from support import sample_model
from support.instr_files import Indexed, merge, raw_of, refusal
from support.instr_model import CALLS, IR, MEMOPS, TEMPORAL, VTABLES
from support.instr_model import Record, md5, random_program, random_run, sum_of, text_of
from support.tools import profdata, profmill, saved_forms, write


def rules_file(rules):
    return write("rules", "".join(f"{old} {new}\n" for old, new in rules.items()))


def random_rules(rng, names):
    """New names, and swaps of old ones."""
    names = [name for name in names if " " not in name]
    chosen = rng.sample(names, len(names) // 4 * 2)
    half = len(chosen) // 2
    swapped = zip(chosen[:half], rng.sample(chosen[:half], half))
    return dict(swapped) | {name: f"{name}v2" for name in chosen[half:]}


def renamed(record, rules):
    sites = {
        kind: [[(rules.get(value, value), count) for value, count in site] for site in sites]
        for kind, sites in record.sites.items()
    }
    return replace(record, name=rules.get(record.name, record.name), sites=sites)


@pytest.mark.parametrize("seed", range(3))
def test_functions_as_llvm_renames_them(seed):
    rng = random.Random(seed)
    program = random_program(rng, 80, kinds=[MEMOPS], bitmaps=True)
    rules = rules_file(random_rules(rng, [record.name for record in program]))
    paths = [write(name, text_of(random_run(rng, program))) for name in "ab"]
    profdata("merge", "-r", rules, *paths, "-o", "theirs")
    assert merge("-r", rules, *paths).records == Indexed("theirs").records


@pytest.mark.threads
def test_call_targets_and_vtables_follow():
    rng = random.Random(1)
    program = random_program(rng, 6000, kinds=(CALLS, MEMOPS, VTABLES))
    rules = random_rules(rng, [record.name for record in program]) | {"_ZTV1": "_ZTV9"}
    runs = [random_run(rng, program) for _ in range(2)]
    paths = write("raw", raw_of(runs[0], flags=IR)), write("text", text_of(runs[1], "ir"))
    merged = merge("-j4", "--remapping-file", rules_file(rules), *paths)
    assert merged.records == sum_of([[renamed(record, rules) for record in run] for run in runs])
    text = profdata("merge", "--text", "--keep-vtable-symbols", "out.profdata").out
    assert "_ZTV9:" in text and "_ZTV1:" not in text


def test_functions_that_get_one_name_are_added_up():
    records = [
        Record(name, 1, [count], sites={CALLS: [[("a", 1), ("b", 2), ("c", 4)]]})
        for name, count in (("a", 10), ("b", 200), ("c", 3000))
    ]
    merged = merge("-r", rules_file({"a": "c", "b": "c"}), write("in", text_of(records)))
    assert merged.counts() == {"c": [3210]}
    assert merged.records["c", 1].sites == {CALLS: [[(md5("c"), 21)]]}


def test_the_first_input_wins_a_clash():
    paths = write("1", text_of([Record("b", 1, [5])])), write(
        "2", text_of([Record("a", 1, [1, 2])])
    )
    merged = merge("-r", rules_file({"b": "a"}), *paths)
    assert merged.counts() == {"a": [5]}
    assert "left out 3 counts" in merged.err


def test_filters_see_the_new_names_and_traces_follow():
    records = [Record(name, 1, [1]) for name in "ab"]
    path = write("raw", raw_of(records, flags=IR | TEMPORAL, stamps={"b": 1, "a": 2}))
    merged = merge("-r", rules_file({"b": "new"}), "--function=new", path)
    assert merged.counts() == {"new": [1]}
    assert merged.traces == [(1, [md5("new"), md5("a")])]


@pytest.mark.parametrize("style", sample_model.STYLES)
def test_samples_as_if_their_text_were_edited(style):
    program = sample_model.Program(4, style, 20)
    paths = program.files(2)
    rules = random_rules(random.Random(2), program.names[:20])
    ours = sample_model.ours("-r", rules_file(rules), *paths)
    if style == "lines":  # of the others, llvm-profdata loses contexts, checksums or vtables
        assert ours == sample_model.theirs("-r", "rules", *paths)
    for path in paths:
        write(path, re.sub(r"_ZN\w+", lambda m: rules.get(m[0], m[0]), path.read_text()))
    assert ours == sample_model.theirs(*paths)


def test_samples_that_get_one_name_are_added_up():
    path = write("in", "a:9:1\n 1: 2 a:1 b:1\n 2: a:3\n  1: 3\n 2: b:4\n  1: 4\nb:5:1\n 1: 5\n")
    arguments = "-r", rules_file({"a": "b"}), path
    assert sample_model.ours(*arguments) == sample_model.theirs(*arguments)


def test_samples_with_md5s_for_names():
    profmill("merge", "--use-md5", write("in", "a:9:1\n 1: 9 a:4\n"), "-o", "hashed")
    new = md5("b")
    assert (
        sample_model.ours("-r", rules_file({"a": "b"}), "hashed") == f"{new}:9:1\n 1: 9 {new}:4\n"
    )


@pytest.mark.parametrize("form, text", saved_forms("a\tx\n# comment\nb  y\n").items())
def test_rules_as_people_save_them(form, text):
    path = write("in", text_of([Record("a", 1, [1]), Record("b", 1, [2])]))
    assert merge("-r", write("rules", text), path).counts() == {"x": [1], "y": [2]}


def test_two_new_names_for_one():
    merged = merge("-r", "-", write("in", text_of([Record("a", 1, [1])])), stdin="a x\na y\na x\n")
    assert merged.counts() == {"x": [1]}
    assert merged.err == "warning: -: a has two new names; it gets the first, x\n"


@pytest.mark.parametrize(
    "rules, message",
    [
        ("a b\nc\n", "rules:2: unexpected line in remapping file"),
        ("\n\na b c\n", "rules:3: unexpected line in remapping file"),
        ("a b\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_rules(rules, message):
    path = write("in", text_of([Record("a", 1, [1])]))
    assert message in refusal("-r", write("rules", rules), path)
    assert "missing: No such file" in refusal("-r", "missing", path)


def test_the_output_may_not_replace_the_rules():
    path = write("in", text_of([Record("a", 1, [1])]))
    done = profmill("merge", "-r", rules_file({"a": "b"}), path, "-o", "./rules", status=1)
    assert "the output would replace an input" in done.err
    assert open("rules").read() == "a b\n"
