import json
import random

import pytest
from support.instr_files import inputs_of, merge, raw_of
from support.instr_model import (
    CALLS,
    CONTEXT_SENSITIVE,
    HOT,
    IR,
    MEMOPS,
    TEMPORAL,
    UNKNOWN,
    VTABLES,
)
from support.instr_model import WARM, Record, md5, random_program, random_run, text_of
from support.tools import profdata, profmill, write

OPTIONS = [
    "",
    "--all-functions --counts --ic-targets --memop-sizes --show-vtables",
    "--function=main1 --counts --ic-targets --showcs",
    "--function=nothing --ic-targets",
    "--all-functions --text",
    "--function=f2 --text --showcs",
    "--covered",
    "--topn=7 --value-cutoff=5 --all-functions",
    "--topn=5000",
    "--list-below-cutoff --value-cutoff=4000 --all-functions",
    "--detailed-summary --binary-ids --profile-version --temporal-profile-traces",
    "--detailed-summary --detailed-summary-cutoffs=999999,1,500000 --detailed-summary-cutoffs=7",
]


def random_profile(form, flags, functions):
    rng = random.Random(f"{form}{flags}")
    run = random_run(rng, random_program(rng, functions, (CALLS, MEMOPS, VTABLES), True, 61))
    run.append(Record("main1 outside", 1, [2], sites={CALLS: [[(UNKNOWN, 1), (UNKNOWN, 1)]]}))
    if form == "raw":
        stamps = {record.name: rng.randrange(9) for record in run[:30]}
        return write("profile", raw_of(run, flags=flags, ids=[b"one", b"two"], stamps=stamps))
    run += [Record("main1 hot", 1, [HOT, 0]), Record("main1 warm", 1, [WARM])]
    path = write("profile", text_of(run, *["csir"] * bool(flags)))
    if form == "indexed":
        profdata("merge", "--keep-vtable-symbols", path, "-o", path)
    return path


@pytest.mark.parametrize("flags", [0, IR | CONTEXT_SENSITIVE | TEMPORAL])
@pytest.mark.parametrize("form", ["raw", "indexed", "text"])
@pytest.mark.parametrize("functions", [60, pytest.param(5000, marks=pytest.mark.threads)])
def test_text_is_llvms(form, flags, functions):
    path = random_profile(form, flags, functions)
    for options in OPTIONS:
        arguments = ["show", *options.split(), path]
        assert (
            profmill(*arguments).out.splitlines() == profdata(*arguments).out.splitlines()
        ), options


def test_a_small_profile_is_stored_in_llvms_order():
    rng = random.Random(1)
    (path,) = inputs_of(text_of(random_run(rng, random_program(rng, 20, ()))))
    profdata("merge", path, "-o", "theirs")
    assert merge(path, "--indexed-version=13").bytes == open("theirs", "rb").read()


def test_json_holds_everything():
    odd = 'a"\\\x07</script>é\udcff'
    sites = {CALLS: [[(odd, 5), (UNKNOWN, 1)], []], MEMOPS: [[(8, 2)]], VTABLES: [[("_ZTV1A", 3)]]}
    run = [Record("main", 2**63, [2**56, 0], b"\x0f\xa0", sites), Record(odd, 1, [7])]
    raw = raw_of(run, flags=IR | TEMPORAL, ids=[b"\1\xff"], stamps={"main": 1})
    options = ["--topn=1", "--detailed-summary", "--detailed-summary-cutoffs=500000"]
    shown = json.loads(profmill("show", "--show-format=json", *options, *inputs_of(raw)).bytes)

    def target(name, count):
        spelled = None if name == UNKNOWN else name.replace("\udcff", "\\xff")
        return {"name": spelled, "md5": f"0x{md5(name):016x}", "count": count}

    main = {"name": "main", "hash": "0x8000000000000000", "counts": [2**56, 0], "bitmap": "0fa0"}
    main["call_targets"] = [[target(odd, 5), target(UNKNOWN, 1)], []]
    main |= {"memop_sizes": [[{"size": 8, "count": 2}]], "vtables": [[target("_ZTV1A", 3)]]}
    other = {"name": target(odd, 0)["name"], "hash": "0x0000000000000001", "counts": [7]}
    assert shown == {
        "kind": "instrumentation",
        "format": "raw",
        "version": 10,
        "level": "ir",
        "flags": ["temporal"],
        "functions": [main, other],
        "summary": {
            "functions": 2,
            "blocks": 3,
            "total_count": 2**56 + 7,
            "max_function_count": 2**56,
            "max_internal_count": 0,
            "cutoffs": [{"per_million": 500000, "least_count": 2**56, "blocks": 1}],
        },
        "hottest": [{"name": "main", "max_count": 2**56}],
        "binary_ids": ["01ff"],
        "traces_seen": 1,
        "traces": [{"weight": 1, "functions": ["main"]}],
    }


@pytest.mark.threads
@pytest.mark.parametrize("function", ["", "f49", "nothing"])
def test_json_is_well_formed_across_parts(function):
    path = random_profile("indexed", 0, 5000)
    shown = json.loads(profmill("show", "--json", f"--function={function}", path).bytes)
    expected = {name for name in merge(path).counts() if function in name}
    assert sorted(one["name"] for one in shown["functions"]) == sorted(expected)


def test_demangle():
    names = {
        "_ZN2ns3fooEi": "ns::foo(int)",
        "dir/a.cc;_ZL3barv": "dir/a.cc;bar()",
        "_RNvCs1234_7mycrate4main": "mycrate::main",
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_Znot a symbol": "_Znot a symbol",
        "i": "i",
    }
    (path,) = inputs_of(text_of([Record(name, 1, [1]) for name in names]))
    assert profmill("show", "--covered", "--demangle", path).out.splitlines() == list(
        names.values()
    )
    assert "  ns::foo(int):\n" in profmill("show", "--demangle", "--function=ns::foo", path).out


def test_a_symbol_that_stands_for_gigabytes_stays_mangled():
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    (path,) = inputs_of(text_of([Record(name, 1, [1])]))
    assert profmill("show", "--covered", "--demangle", path).out == name + "\n"


def test_input_from_a_pipe_and_output_to_a_file():
    merged = merge(*inputs_of(text_of([Record("main", 1, [4])])))
    profmill("show", "-", "-o", "shown", stdin=merged.bytes)
    assert open("shown").read() == profdata("show", "out.profdata").out


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "is required"),
        ("empty", "empty: empty raw profile file"),
        ("missing", "missing: No such file or directory"),
        (".", "Is a directory"),
        ("text text", "one file"),
        ("text -o ./text", "cannot be the same as the output"),
        ("text --show-format=yaml", "not supported"),
        ("text --json --covered", "no JSON form"),
    ],
)
def test_errors(arguments, message):
    write("empty", "")
    write("text", "main\n1\n1\n1\n")
    assert message in profmill("show", *arguments.split(), status=1).err
