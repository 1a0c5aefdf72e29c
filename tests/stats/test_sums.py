"""One sum for a build: what is found, how it adds up and how it is printed."""

import csv
import json
import os
import random
from decimal import Decimal
from pathlib import Path

import pytest
from support.stats_model import count, exact, llvm_text, stats, write_stats
from support.tools import profmill, saved_forms, write


@pytest.fixture
def tree():
    write_stats("b/x/one.stats", {"isel.NumBlocks": 3, "time.pass.wall": 0.25, "gvn.NumLoads": 1})
    write_stats("b/x/y/two.stats", [("time.pass.wall", 0.5), ("time.pass.wall", 1.25)])
    write_stats("b/.three.stats", {"isel.NumBlocks": 1200})
    write("b/x/one.o", b"\x7fELF")
    write("b/x/one.stats.txt", "not statistics")


def test_the_sum_is_a_stats_file_with_sorted_keys(tree):
    done = profmill("stats", "b")
    expected = {"gvn.NumLoads": 1, "isel.NumBlocks": 1203, "time.pass.wall": "2.0"}
    assert (done.out, done.err) == (llvm_text(expected), "")
    assert profmill("stats", "-", stdin=done.out).out == done.out


def test_table_and_csv(tree):
    assert profmill("stats", "b", "--format=table").out == (
        "       1  gvn.NumLoads\n    1203  isel.NumBlocks\n2.000000  time.pass.wall\n"
    )
    assert profmill("stats", "b", "--format=csv").out == (
        "key,value\ngvn.NumLoads,1\nisel.NumBlocks,1203\ntime.pass.wall,2.0\n"
    )


def test_key_filters(tree):
    assert list(stats("b", "--key", "Num")) == ["gvn.NumLoads", "isel.NumBlocks"]
    assert list(stats("b", "--key", "Num", "--no-key", "^gvn")) == ["isel.NumBlocks"]
    done = profmill("stats", "b", "--key", "absent")
    assert exact(done.out) == {} and "the filter leaves no key" in done.err


def test_the_files_that_contribute_most(tree):
    assert stats("b", "--top", "time.pass.wall") == {
        "key": "time.pass.wall",
        "total": 2,
        "files": 2,
        "top": [
            {"path": "b/x/y/two.stats", "value": 1.75, "percent": 87.5},
            {"path": "b/x/one.stats", "value": 0.25, "percent": 12.5},
        ],
    }
    top = ("stats", "b", "--top=isel.NumBlocks")
    assert profmill(*top, "--format=table").out == (
        "isel.NumBlocks: 1203 in 2 files\n"
        "1200  99.75%  b/.three.stats\n"
        "   3   0.25%  b/x/one.stats\n"
    )
    assert profmill(*top, "--topn=1", "--format=csv").out == (
        "path,value,percent\nb/.three.stats,1200,99.75\n"
    )
    assert "no input has the key 'x'" in profmill("stats", "b", "--top=x", status=1).err


def test_merge_takes_them_like_any_kind(tree):
    files = sorted(Path("b").rglob("*.stats"))
    profmill("merge", *files, "-o", "all.stats", "--report", "report.json")
    assert Path("all.stats").read_text() == profmill("stats", "b").out
    assert json.loads(Path("report.json").read_text())["kind"] == "statistics"
    weighted = profmill("merge", "--weighted-input=5,b/x/one.stats", "--no-function=gvn")
    assert exact(weighted.out) == {"isel.NumBlocks": 15, "time.pass.wall": 1.25}
    assert "no binary format" in profmill("merge", "--binary", "all.stats", status=1).err


def test_show(tree):
    def show(*options, **keywords):
        return profmill("show", "b/x/one.stats", *options, **keywords).out

    assert show() == profmill("stats", "b/x/one.stats", "--format=table").out
    assert show("--function=sel") == "3  isel.NumBlocks\n"
    assert show("--topn=2") == "3  isel.NumBlocks\n1  gvn.NumLoads\n"
    assert exact(show("--json")) == count(["b/x/one.stats"])
    assert show("--show-format=yaml", status=1) == ""


def test_links_to_files_count_and_links_to_folders_do_not(tree):
    write_stats("elsewhere/named.json", {"gvn.NumLoads": 10})
    os.symlink("../elsewhere/named.json", "b/link.stats")
    os.symlink("x", "b/latest")
    os.symlink("x", "b/latest.stats")
    os.symlink("b", "top")
    assert stats("top")["gvn.NumLoads"] == 11
    assert stats("b/", "elsewhere/named.json")["gvn.NumLoads"] == 21
    assert stats("-f", "-", stdin="b\n3,elsewhere/named.json\n")["gvn.NumLoads"] == 41


def test_an_old_sum_in_the_tree_is_not_added_again(tree):
    profmill("stats", "b", "-o", "b/all.stats")
    assert "the old output lies in" in profmill("stats", "b", "-o", "b/all.stats", status=1).err


@pytest.mark.parametrize(
    "terms, total",
    [
        ([2**53, 1], str(2**53 + 1)),
        ([2**64 - 2, 1], str(2**64 - 1)),
        ([2**64 - 1, 2**64 - 1], str(2**65 - 2)),
        ([10**24 - 1, -(10**20)], str(10**24 - 1 - 10**20)),
        (["0.1", "0.2"], "0.3"),
        (["1e16", "1.0", "-1e16"], "1.0"),
        (["-0.25", 0], "-0.25"),
        ([-3, 1], "-2"),
        (["9.9999999999999995e-07"], "0.000001"),
        (["0.9999999999999999995"], "1.0"),
        (["1e-400", "0e99999999999999999999"], "0.0"),
    ],
)
def test_sums_are_exact(terms, total):
    write_stats("a.stats", [("k", term) for term in terms])
    assert profmill("stats", "a.stats").out == llvm_text({"k": total})


def test_names_stay_text():
    keys = ["=cmd()", 'a,"b"', "line\nbreak", "café", "back\\slash", "nul\0", "", "\x1b[2J"]
    write("=b/a.stats", json.dumps(dict.fromkeys(keys, 1)))
    assert list(stats("=b")) == sorted(keys)
    rows = csv.reader(profmill("stats", "=b", "--format=csv").out.splitlines(keepends=True))
    assert {row[0] for row in rows} == {"key", "'=cmd()", *keys[1:]}
    table = profmill("stats", "=b", "--format=table").out
    assert "line\\x0abreak" in table and "\x1b" not in table
    assert "\n'=b/a.stats,1," in profmill("stats", "=b", "--top=café", "--format=csv").out


MEMBERS = {"a.N": 7, "time.b.wall": 0.125}


@pytest.mark.parametrize("form", [*saved_forms(""), "one line", "indented"])
def test_text_as_people_save_it(form):
    forms = saved_forms(llvm_text(MEMBERS))
    forms.update({"one line": json.dumps(MEMBERS), "indented": json.dumps(MEMBERS, indent=4)})
    write("a.stats", forms[form])
    assert exact(profmill("merge", "a.stats").out) == MEMBERS


def test_appended_objects_and_timing_tables():
    rule = "===" + "-" * 73 + "===\n"
    table = f"{rule}  Pass execution timing report\n{rule}  0.0010 (100.0%)  Total\n\n"
    write("log", table + llvm_text(MEMBERS) + llvm_text({}) + table + llvm_text(MEMBERS) + table)
    assert exact(profmill("merge", "log").out) == {"a.N": 14, "time.b.wall": 0.25}


def random_value(rng):
    return rng.choice(
        [
            0.0,
            rng.randrange(10 ** rng.randrange(1, 10)),
            rng.randrange(2**64),
            10 ** rng.uniform(-22, 3),
            10 ** rng.uniform(-7, 1),
            -(10 ** rng.uniform(-3, 12)),
            f"{rng.randrange(1000)}.{rng.randrange(10**22)}E{rng.randrange(-9, 9)}",
        ]
    )


def random_members(rng, keys):
    return [(rng.choice(keys), random_value(rng)) for _ in range(rng.randrange(120))]


def random_keys(rng):
    """Of all lengths, and many that differ in one place."""
    keys = ["".join(rng.choices("ab.: ,<e1", k=length)) for length in range(150)]
    return keys + [
        key[:place] + "_" + key[place + 1 :]
        for key in keys[1:]
        for place in [rng.randrange(len(key))]
    ]


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(4))
def test_any_order_grouping_layout_and_thread_count(seed):
    rng = random.Random(seed)
    keys = random_keys(rng)
    files = [
        write_stats(f"b/{number % 40}/{number}.stats", random_members(rng, keys))
        for number in range(150)
    ]
    result = profmill("stats", "b", "-j1").out
    expected = count(files)
    assert list(exact(result).items()) == sorted(expected.items())
    assert all(isinstance(exact(result)[key], Decimal) for key in expected if expected[key] % 1)

    rng.shuffle(files)
    assert profmill("stats", "b", "-j7").out == result
    profmill("merge", *files[:60], "-o", "half.stats", "-j2")
    assert profmill("merge", *files[60:], "half.stats", "-j3").out == result
    appended = "".join(path.read_text() for path in files)
    assert len(appended) > 3 * 256 << 10  # so it is read in parts
    assert profmill("stats", write("appended", appended), "-j4").out == result
    assert profmill("stats", write("spaced", appended.replace("\t", "  ")), "-j4").out == result
