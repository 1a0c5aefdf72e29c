"""Public profiles of many versions, which lie beside the checkout."""

import re

import pytest
from support.instr_files import Indexed, merge
from support.tools import profdata, profmill, shared_samples

EVERYTHING = (
    "--all-functions --counts --ic-targets --memop-sizes --show-vtables --topn=5 --binary-ids"
    " --detailed-summary --profile-version --temporal-profile-traces"
).split()
READ_BY_22 = (
    "llvm/raw-v10/*.profraw",
    "llvm/programs/[hc]*/*.profraw",
    "llvm/**/*.profdata",
    "llvm/instr-text/*",
)


def is_instrumentation(parameter):
    return not parameter.values[0] or "sample-" not in parameter.values[0].parent.name


def samples(*patterns):
    return pytest.mark.parametrize("path", filter(is_instrumentation, shared_samples(*patterns)))


@samples("llvm/raw-v0[2-9]/*.expected", "llvm/raw-v1?/*.expected")
def test_raw_files_give_their_expected_lines(path):
    shown = profmill("show", "--all-functions", "--counts", path.with_suffix(".profraw")).out
    lines = iter(" ".join(line.split()) for line in shown.splitlines())
    for expected in path.read_text().splitlines():
        assert " ".join(expected.split()) in lines, expected


@samples(*READ_BY_22)
def test_show_prints_llvms_text(path):
    options = EVERYTHING
    if "overflow" in path.name:  # LLVM works its cutoffs out from a total that has wrapped
        options = [option for option in options if option != "--detailed-summary"]
    assert profmill("show", *options, path).out == profdata("show", *options, path).out


def check_merge(path, version):
    ours = merge(path, path)
    profdata("merge", path, path, "-o", "theirs.profdata", version=version)
    theirs = Indexed("theirs.profdata")
    assert (ours.records, ours.flags) == (theirs.records, theirs.flags)
    assert "overflow" in path.name or ours.summaries == theirs.summaries


@samples(*READ_BY_22)
def test_merge_equals_llvm_22s(path):
    check_merge(path, 22)


@samples("llvm/**/raw-v08/*.profraw")
def test_merge_equals_llvm_14s(path):
    check_merge(path, 14)


@samples("llvm/**/raw-v0[24579]/*.profraw", "llvm/raw-v11/*.profraw", "llvm/programs/l*/*.profraw")
def test_versions_that_no_installed_tool_reads_merge_to_what_they_show(path):
    def names_hashes_and_total(done):
        return set(re.findall(r"^  (\S.*):\n    Hash: (.*)|^Total count: (.*)", done.out, re.M))

    merge(path)
    ours = names_hashes_and_total(profmill("show", "--all-functions", path))
    assert ours == names_hashes_and_total(profdata("show", "--all-functions", "out.profdata"))
    assert len(ours) > 1


@samples("llvm/programs/libdivsufsort/default.profraw")
def test_version_is_the_one_that_the_projects_own_tool_wrote(path):
    ours, theirs = merge(path, "--sparse"), Indexed(path.with_suffix(".profdata"))
    assert (ours.version, ours.records.keys()) == (theirs.version, theirs.records.keys())
