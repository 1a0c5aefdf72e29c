"""A small file that claims to be huge is refused, without the memory or time that it asks for."""

import gzip
import json
from pathlib import Path

import pytest
from support.specimens import BINARY, specimen
from support.tools import PROFMILL, run, write

pytestmark = pytest.mark.unsanitized


def confined(*arguments, **options):
    limits = ["timeout", "60", "prlimit", f"--as={600 << 20}"]
    return run(*limits, PROFMILL, "merge", "-j=1", "-o", "out", *arguments, **options)


@pytest.mark.parametrize("form", BINARY)
def test_any_field_may_be_huge(form):
    whole = specimen(form, "in/0").read_bytes()
    fields = [b"\xff\xff\xff\x7f", b"\0\0\0\x20", b"\xff" * 8, b"\xff" * 8 + b"\x3f"]
    for place in range(8, len(whole)):
        for number, field in enumerate(fields):
            write(f"in/{place}-{number}", whole[:place] + field + whole[place + len(field) :])
    done = confined("in", "--failure-mode=warn", "--report=report.json", status=None)
    assert done.status in (0, 1) and "out of memory" not in done.err
    statuses = [one["status"] for one in json.loads(Path("report.json").read_text())["inputs"]]
    assert statuses[0] == "merged" and "skipped" in statuses and "unread" not in statuses


@pytest.mark.parametrize("how", ["gzip", "zstd", "zstd with its size"])
def test_a_file_that_unpacks_to_too_much(how):
    if how == "gzip":
        write("bomb", gzip.compress(bytes(1 << 24)) * 32)
    else:
        size = f"--stream-size={1 << 30}" if "size" in how else ""
        run("sh", "-c", f"head -c {1 << 30} /dev/zero | zstd -1 {size} -o bomb")
    assert "bomb: too much profile data: it unpacks" in confined("bomb", status=1).err


def test_a_response_file_that_names_itself():
    assert "loop" in confined("@" + str(write("loop", "@loop @loop")), status=1).err
