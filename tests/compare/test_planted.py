"""Known changes to a real program come out at the top, in every kind of profile."""

import re
import shutil
from itertools import permutations

import pytest
from support.releases import LEGACY, LOOKUP, MODERN, PRICE, SORTS, SOURCE, diff
from support.tools import llvm, profdata, profmill, run, write

WITH_HASHES = ("raw", "indexed", "front_end", "yaml")


def of_the_shop(result, status):
    names = (one["name"] for one in result["functions"] if one["status"] == status)
    return [found[0] for name in names if (found := re.search(r"shop::.*\)", name))]


@pytest.mark.parametrize("sort", SORTS)
def test_what_changed(old, new, sort):
    paths = getattr(old, sort)(), getattr(new, sort)()
    result = diff(*paths)
    top = result["functions"][0]
    assert (top["name"], top["status"]) == (LOOKUP, "kept") and top["change"] > 20
    assert of_the_shop(result, "new") == [MODERN]
    assert of_the_shop(result, "vanished") == [LEGACY]
    assert of_the_shop(result, "stale") == [PRICE] * (sort in WITH_HASHES)
    assert ("stale" in result["by_status"]) == (sort in WITH_HASHES)
    assert 45 < result["overlap"] <= result["function_overlap"] < 65
    for side in ("old", "new"):
        assert sum(one[side] for one in result["functions"]) == pytest.approx(result[side]["total"])

    same = diff(paths[1], paths[1], "--min-overlap=100")
    assert same["overlap"] == 100 and not any(one["change"] for one in same["functions"])


@pytest.mark.parametrize(
    "sort, part, label",
    [
        ("indexed", "counter", "counter 0"),
        ("recording", "instruction", r"[0-9a-f]+ \w+ .*"),
        ("lnt", "instruction", r"[0-9a-f]+ \w+ .*"),
        ("sample", "line", r"line \+\d.*"),
        ("fdata", "edge", r"\+0x\w+ -> \+0x\w+"),
        ("yaml", "edge", r"block \d -> block \d"),
    ],
)
def test_down_to_the_loop(old, new, sort, part, label):
    (function,) = diff(getattr(old, sort)(), getattr(new, sort)(), "--function=lookup")["functions"]
    parts = [one for one in function["details"] if one["type"] == part]
    hottest = max(parts, key=lambda one: one["change"])
    assert re.fullmatch(label, hottest["label"])
    assert hottest["new_share"] > 5 * hottest["old_share"] > 0
    if sort != "sample":  # whose totals count each instruction, and its lines only the hottest
        assert sum(one["new"] for one in parts) == pytest.approx(function["new"], rel=1e-5)


def test_call_targets(old, new):
    (function,) = diff(old.raw(), new.raw(), "--function=main")["functions"]
    targets = {d["label"]: (d["old"], d["new"]) for d in function["details"] if d["depth"]}
    assert targets == {
        PRICE: (60, 60),
        f"shop.cc;{LEGACY}": (30, None),
        f"shop.cc;{MODERN}": (None, 30),
    }


def test_inlined_callees(old, new):
    text = profmill("diff", old.sample(), new.sample(), "--function=_ZN4shop6lookupEj").out
    assert re.search(r"line \+4 inlines shop::scramble\(unsigned int\)\n.*\d      line \+2\n", text)


def test_changed_code_comes_side_after_side(old, new):
    (function,) = diff(old.recording(), new.recording(), "--function=price")["functions"]
    sides = "".join("n" if one["old"] is None else "o" for one in function["details"])
    assert re.fullmatch("o+n+", sides)


@pytest.mark.parametrize("first, second", permutations(("indexed", "sample", "fdata", "lnt"), 2))
def test_two_kinds(old, new, first, second):
    result = diff(getattr(old, first)(), getattr(new, second)())
    assert result["functions"][0]["name"] == LOOKUP and result["total_change"] is None
    assert (of_the_shop(result, "new"), of_the_shop(result, "vanished")) == ([MODERN], [LEGACY])
    assert diff(getattr(new, first)(), getattr(new, second)())["overlap"] > 75


def test_two_sorts_of_instrumentation_go_by_function(new):
    result = diff(new.front_end(), new.raw())
    assert result["overlap_by"] == "function" and "stale" not in result["by_status"]
    assert of_the_shop(result, "new") == []
    profmill("diff", new.front_end(), new.raw(), "--max-total-drop=50", status=2)


def test_md5_names(old, new):
    profmill("merge", old.sample(), "--use-md5", "-o", "md5")
    for other in (new.sample(), new.indexed()):
        result = diff("md5", other)
        assert result["functions"][0]["name"] == LOOKUP and of_the_shop(result, "new") == [MODERN]
    assert "can be matched" in profmill("diff", "md5", new.lnt(), status=2).err


def test_overlap_is_llvms(old, new):
    theirs = re.search(
        r"Edge profile overlap: ([\d.]+)%", profdata("overlap", old.raw(), new.raw()).out
    )
    assert diff(old.raw(), new.raw())["overlap"] == pytest.approx(float(theirs[1]), abs=1e-3)


def test_a_missing_shard(new):
    for name in ("all/0", "all/1", "all/2", "all/3", "all/4", "all/5", "some/0"):
        write(name, new.raw().read_bytes())
    result = profmill("diff", "all", "some", "--max-total-drop=10", "--min-overlap=99", status=1)
    assert result.err == "--max-total-drop 10 failed: the total dropped by 83.33%\n"
    assert "No share changed." in result.out
    write("some/1", "")
    assert "1 was empty" in profmill("diff", "all", "some").err


def test_fresh_recordings(old, new):
    record = ["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o"]
    if not shutil.which("perf") or run(*record, "probe", "true", status=None).status:
        pytest.skip("perf cannot record here")
    for name, release in (("old.data", old), ("new.data", new)):
        run(*record, name, release.program().path, "1500000")
    top = diff("old.data", "new.data")["functions"][0]
    assert top["name"] == LOOKUP and top["change"] > 10


def test_statistics_by_test():
    """One of two tests is compiled with many more functions."""
    for build, copies in (("old", 1), ("new", 150)):
        for test, count in (("steady", 1), ("grown", copies)):
            write(f"{build}/{test}/{test}.test", "RUN: true\n")
            text = "".join(
                f"int f{n}(int x) {{ return x * {n} / (x + 3); }}\n" for n in range(count)
            )
            options = ("-O2", "-c", "-save-stats=obj", "-ftime-report")
            source = write("part.cc", f'#include "{SOURCE}"\n' * (count > 1) + text)
            run(llvm("clang"), *options, source, "-o", f"{build}/{test}/part.o")
        profmill("stats", "--per-test", build, "-o", f"{build}.json")
    result = diff("old.json", "new.json", "--metric=seconds")
    grown = [one for one in result["functions"] if one["name"].startswith("grown/grown.test: ")]
    assert sum(one["change"] for one in grown) > 10
    assert all(re.match(r"\w+/\w+\.test: time\.", one["name"]) for one in result["functions"])
