"""`overlap` of sample profiles."""

import pytest
from support.sample_model import STYLES, Program
from support.tools import profdata, profmill, write


def in_order(text):
    """llvm-profdata lists functions of equal base weight in the order of its hash table."""
    program, _, table = text.partition("Function name\n")
    rows = table.splitlines()
    return program, [row.split()[6] for row in rows], sorted(rows)


def same_as_llvm(*arguments):
    ours = profmill("overlap", *arguments)
    assert in_order(ours.out) == in_order(profdata("overlap", "--sample", *arguments).out)
    assert ours.err == ""
    return ours.out


@pytest.mark.parametrize("encoding", ["--text", "--extbinary"])
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("seed", range(2))
def test_text_is_llvms(seed, style, encoding):
    paths = Program(seed, style, 30).files(2)
    for path in paths:
        profmill("merge", encoding, path, "-o", path)
    assert "Function-level" not in same_as_llvm(*paths)
    for option in ("--value-cutoff=100", "--similarity-cutoff=800000", "--function=f1"):
        assert "Function-level" in same_as_llvm(option, *paths)


@pytest.mark.parametrize(
    "option",
    [
        "--profile-summary-cutoff-hot=500000",
        "--profile-summary-cutoff-hot=999985",
        "--profile-summary-hot-count=50",
        "--profile-isfs --fs-discriminator-pass=Base",
    ],
)
def test_hidden_options(option):
    paths = Program(5, "lines", 60).files(2)
    assert same_as_llvm(*option.split(), *paths) != same_as_llvm(*paths)


@pytest.mark.threads
def test_many_functions():
    assert same_as_llvm("--value-cutoff=0", *Program(3, "lines", 4000).files(2)).count("\n") > 2500


def test_a_profile_against_itself():
    (path,) = Program(1, "lines").files(1)
    assert same_as_llvm(path, path).count("100.000%") == 5


@pytest.mark.parametrize("base, test", [(0, 1), (1, 0), (0, 0)])
def test_profile_without_samples(base, test):
    paths = write("base", f"f:1:1\n 1: {base}\n"), write("test", f"f:1:1\n 1: {test}\n")
    assert "is 0." in same_as_llvm(*paths)


@pytest.mark.parametrize("style", ["lines", "contexts"])
def test_md5s_match_the_names_that_they_stand_for(style):
    base, test = Program(2, style).files(2)
    expected = profmill("overlap", base, test).out
    for path in (base, test):
        profmill("merge", "--use-md5", path, "-o", path)
        assert profmill("overlap", base, test).out == expected


def test_saturated_counts_give_true_shares():
    most = 2**64 - 1
    paths = write("base", f"f:1:1\n 1: {most}\n 2: {most}\n"), write("test", f"f:1:1\n 1: {most}\n")
    assert "sample overlap: 50.000%" in profmill("overlap", *paths).out


@pytest.mark.parametrize(
    "text, message",
    [
        ("f:1:1\n 1: 1\n !CFGChecksum: 5\n", "probe-based profile: only test is probe-based"),
        ("[g:1 @ f]:1:1\n 1: 1\n", "non-CS profile: only test is CS"),
        ("f:1:1\n 1: one\n", "test: line 2: "),
    ],
)
def test_refusals(text, message):
    paths = write("base", "f:1:1\n 1: 1\n"), write("test", text)
    assert message in profmill("overlap", *paths, status=1).err
    profdata("overlap", "--sample", *paths, status=1)
