"""The report, in headless Chromium. Every test also checks that the console stays empty."""

import json
import pickle
import zlib
from itertools import islice
from pathlib import Path
from urllib.parse import quote

import pytest
from support.browser import SETTLE, Browser
from support.instr_model import Record, text_of
from support.releases import LEGACY, LOOKUP, MODERN, PRICE, SORTS
from support.sample_model import STYLES, Program
from support.tools import profmill, write

NAMES = ".functions .row .name a"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


@pytest.fixture
def page(browser):
    browser.problems.clear()
    browser.requests.clear()
    yield browser
    assert browser.problems == []
    assert {url for url in browser.requests if not url.startswith("data:")} <= {
        Path("report.html").resolve().as_uri()
    }


def show(page, *arguments, function=None):
    profmill("report", *arguments, "-o", "report.html")
    page.open("report.html", f"#f={quote(function)}" if function else "")


def rows(page, table=".tree"):
    return page.each(f"{table} .row:not(.head)", "[...e.children].map((c) => c.textContent)")


def visit_all(page):
    """Opens each function by key."""
    count = page.value("functions.names.length")
    page.press("Enter")
    for _ in range(count):
        (heading,) = page.texts("h1")
        assert "NaN" not in page.value("document.body.innerText")
        yield heading
        page.press("]")


@pytest.mark.parametrize("sort", SORTS[1:])
def test_every_view_of_real_profiles(page, old, new, sort):
    show(page, getattr(new, sort)())
    assert LOOKUP in page.texts(NAMES)[:2] and "shop::audit" in page.texts(".treemap b")
    assert page.texts(NAMES)[:6] == list(islice(visit_all(page), 6))
    show(page, getattr(old, sort)(), getattr(new, sort)())
    assert next(visit_all(page)) == LOOKUP
    assert {"Old share", "New share", "Change"} <= set(page.texts(".tile .title"))


@pytest.mark.parametrize("style", STYLES)
def test_every_view_of_random_samples(page, style):
    show(page, *Program(3, style).files(2))
    assert len(list(islice(visit_all(page), 4))) == 4


def test_sorting_searching_and_filtering(page, old, new):
    show(page, old.indexed(), new.indexed())
    assert page.texts(".tile .value")[2] == "55.9%"
    page.click(".head button", "Function")
    names = page.texts(NAMES)
    assert names == sorted(names) and len(names) == 7
    page.press("7")
    assert page.texts(NAMES) == names[::-1]
    page.click(".head button", "Old count")
    counts = [int(row[3].replace(",", "")) for row in rows(page, ".functions")]
    assert counts == sorted(counts, reverse=True)
    for status, name in (("New", MODERN), ("Vanished", LEGACY), ("Stale", PRICE)):
        page.click(".toolbar button", status)
        assert [name in shown for shown in page.texts(NAMES)] == [True]
    page.click(".toolbar button", "All")
    page.press("/", *"LOOK (")
    assert page.texts(NAMES) == [LOOKUP] and page.texts(".tally")[0].startswith("1 of 7")
    page.press("Enter")
    assert page.texts("h1") == [LOOKUP]


def test_links_and_keys(page, old, new):
    show(page, old.indexed(), new.indexed(), function="main")
    assert rows(page)[4][3:] == ["60", "60", PRICE]
    page.click(".tree a", PRICE)
    assert page.texts("h1") == ["stale" + PRICE] and "hash changed" in page.texts(".notice")[0]
    page.press("Escape", "j", "ArrowDown", "k")
    second = page.texts(NAMES)[1]
    page.press("Enter")
    page.open("report.html", page.value("location.hash"))
    assert page.texts("h1") == [second]
    page.press("Escape")
    page.click(".treemap a", "checksum")
    assert page.texts("h1") == ["shop::checksum(unsigned int)"]
    page.press("?")
    assert page.texts("dialog h1") == ["Keys"]
    page.open("report.html", "#f=nothing%&n=x")
    assert "no function named nothing" in page.texts("p.empty")[0]


def test_functions_of_one_name_have_links_of_their_own(page):
    show(page, write("in", text_of([Record("f", 1, [30]), Record("f", 2, [10])])))
    page.press("j", "Enter")
    page.open("report.html", page.value("location.hash"))
    assert rows(page) == [["100.00%", "10", "counter 0"]]


def test_themes(page, new):
    def brightness():
        return page.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] / 255")

    show(page, new.indexed())
    page.prefer("dark")
    assert brightness() < 0.2
    page.prefer("light")
    assert brightness() > 0.8
    page.press("t")
    assert brightness() < 0.2


def test_disassembly_and_its_graph(page, old, new):
    show(page, new.recording(), function=LOOKUP)
    program = new.program()
    ((start, size),) = program.symbols["_ZN4shop6lookupEj"]
    code = rows(page, ".code")
    assert [int(row[1], 16) for row in code] == [a for a in program.code if 0 <= a - start < size]
    heats = [float(row[0].rstrip("%") or 0) for row in code]
    assert sum(heats) == pytest.approx(100, abs=0.2)
    for heat in sorted(heats)[:-3:-1]:
        assert page.texts("[aria-selected=true] > :first-child") == [f"{heat:.2f}%"]
        page.press("h")
    assert len(page.texts(".node")) >= 4 and len(page.texts(".edge.loop")) == 1
    page.click(".node", f"{start:x}")
    assert page.texts("[aria-selected=true] .address") == [f"{start:x}"]
    target = page.texts(".code .link")[0].split()[0]
    page.click(".code .link")
    assert page.texts("[aria-selected=true] .address") == [target]
    assert target in page.texts(".node.marked")[0]

    show(page, old.lnt(), new.lnt(), function="main")
    assert len(page.texts(".code")) == len(page.texts(".graph")) == 2
    assert page.texts(".code a").count(LOOKUP) == 2


@pytest.mark.parametrize(
    "code",
    [
        ["cbz x0, 10 <f+0x10>", "bl 40 <g>", "blr x3", "b.ne 4 <f+0x4>", "ret"],
        ["beq 10 <f+0x10>", "bl 40 <g>", "bic r0, r1", "bne.n 4 <f+0x4>", "pop {r4, pc}"],
        ["beqz a0,10 <f+0x10>", "jal 40 <g>", "jalr a5", "bltu a0,a1,4 <f+0x4>", "ret"],
    ],
    ids=["aarch64", "arm", "risc-v"],
)
def test_graphs_of_other_processors(page, code):
    data = [({"cycles": 20.0}, 4 * i, "\t" + text) for i, text in enumerate(code)]
    profile = {
        "counters": {"cycles": 1000},
        "disassembly-format": "raw",
        "functions": {"f": {"counters": {"cycles": 100.0}, "data": data}},
    }
    show(page, write("in", zlib.compress(pickle.dumps(profile))), function="f")
    assert sorted(page.texts(".node text:not(.share)")) == ["0", "10", "4"]
    assert (len(page.texts(".edge")), len(page.texts(".edge.loop"))) == (4, 1)


def test_the_inline_tree_folds(page, new):
    show(page, new.sample(), function=LOOKUP)
    before = rows(page)
    assert "line +4inlinedshop::scramble(unsigned int)" in [row[-1] for row in before]
    page.click("button.toggle")
    assert len(rows(page)) == len(before) - 2


def test_edges(page):
    show(page, write("in", "1 f 4 1 f 10 5 20\n1 f 18 1 g 0 0 60\n"), function="f")
    assert rows(page) == [
        ["25.00%", "20", "25.00%", "+0x4 → +0x10"],
        ["75.00%", "60", "", "+0x18 →g"],
    ]


def test_two_kinds_side_by_side(page, old, new):
    show(page, old.indexed(), new.recording(), function=LOOKUP)
    assert rows(page)[0][-1] == "counter 0" and len(page.texts(".code")) == 1


def test_the_ledger(page, new):
    good = new.raw().read_bytes()
    write("runs/good", good), write("runs/cut", good[:300]), write("runs/<b>empty", "")
    profmill("merge", "runs", "--failure-mode=all", "-o", "sum", "--report=ledger")
    write("saved", "\ufeff" + Path("ledger").read_text().replace("\n", "\r\n"))
    show(page, "sum", "--ledger=saved")
    assert page.texts("nav .badge") == ["2 not merged"]
    page.press("i")
    listed = rows(page, ".ledger")
    assert [row[:2] for row in listed] == [
        ["empty", "runs/<b>empty"],
        ["skipped", "runs/cut"],
        ["merged", "runs/good"],
    ]
    assert "truncated" in listed[1][-1]

    Path("runs/cut").unlink()
    show(page, "sum", "runs")  # a directory brings its own
    page.click("nav a", "Inputs")
    assert page.texts("h1") == ["Inputs of runs"]


@pytest.mark.parametrize(
    "text",
    ["", "[]", '{"a": 1}', '{"report_version": 1, "totals": {}, "inputs": [0], "notices": []}'],
)
def test_what_is_no_ledger(new, text):
    result = profmill("report", new.indexed(), "--ledger", write("bad", text), "-o", "x", status=1)
    assert result.err.startswith("error: bad: ") and not Path("x").exists()


def test_names_stay_text(page):
    names = ["</script>", "<!--<script>", "<img src=x onerror=alert(1)>", "a&b=c#d+e %s", "\u2028é"]
    records = [
        Record(name, 1, [9 - i], sites={0: [[(names[0], 1)]]}) for i, name in enumerate(names)
    ]
    path = write(
        "<script>",
        text_of([*records, Record("bad\udcff", 1, [1])], "ir").encode(errors="surrogateescape"),
    )
    show(page, path)
    assert page.texts(NAMES) == list(visit_all(page)) == [*names, "bad\\xff"]
    show(page, path, function=names[3])
    assert page.texts(".tree a") == [names[0]] and page.texts(".path") == ["<script>"]


def test_statistics_and_nothing_at_all(page):
    show(page, write("in", json.dumps({"time.a": 0.5, "time.b": 1.5})))
    assert rows(page, ".functions") == [["75.00%", "1.5", "time.b"], ["25.00%", "0.5", "time.a"]]
    assert list(visit_all(page)) == ["time.b", "time.a"]
    for paths in ([write("none", "{}")], ["none", "none"], [write("idle", "f\n1\n1\n0\n")]):
        show(page, *paths)
        page.press("j", "2", "Enter")
        assert "NaN" not in page.value("document.body.innerText")


@pytest.mark.parametrize("count", [150_000, 400_000])
def test_a_large_table_has_few_elements(page, count):
    show(page, write("in", json.dumps({f"key{n}": n + 1 for n in range(count)})))
    assert page.value("document.querySelectorAll('main *').length") < 2000
    page.value("document.querySelector('.scroller').scrollTop = 1e9;" + SETTLE)
    assert page.texts(NAMES)[-1] == "key0"
    page.press("Home", "End", "Enter")
    assert page.texts("h1") == ["key0"]
    page.press("/", *"y14999")
    assert page.texts(NAMES) == [f"key14999{n}" for n in "9876543210"] + ["key14999"]
