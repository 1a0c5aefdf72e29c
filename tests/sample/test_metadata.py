"""The checksums of an extensible binary file, which lie apart from its functions."""

import struct

import pytest
from support.instr_files import uleb128
from support.instr_model import md5
from support.sample_model import ours
from support.tools import PROFMILL, profmill, run, write

NAMES, METADATA, FUNCTIONS = 2, 5, 32
HAS_CHECKSUMS = 1 << 32

pytestmark = pytest.mark.unsanitized


def in_linear_time(path, **options):
    return run("prlimit", "--cpu=3", PROFMILL, "merge", "--text", path, **options)


def extbinary(functions, metadata):
    """Its only name is f. The layout is in src/sample/binary_format.h."""
    sections = (NAMES, 0, b"\1f\0"), (FUNCTIONS, 0, functions), (METADATA, HAS_CHECKSUMS, metadata)
    header = uleb128(0x5350524F46343204) + uleb128(103) + struct.pack("<Q", len(sections))
    offset = len(header) + 32 * len(sections)
    for kind, flags, content in sections:
        header += struct.pack("<4Q", kind, flags, offset, len(content))
        offset += len(content)
    return write("in", header + b"".join(content for *_, content in sections))


def callees(*entries):
    """Calls of f at line 1, each given as its discriminator and what follows its name."""
    calls = (b"\1" + uleb128(discriminator) + b"\0" + rest for discriminator, rest in entries)
    return uleb128(len(entries)) + b"".join(calls)


def test_md5s_put_many_callees_in_another_order():
    def text(spell):
        calls = (f" 1: {spell(f'f{n}')}:1\n  !CFGChecksum: {n}\n" for n in range(1, 100_000))
        return f"{spell('main')}:1:1\n{''.join(calls)} !CFGChecksum: 7\n"

    profmill("merge", write("in", text(str)), "--use-md5", "-o", "hashed")
    assert in_linear_time("hashed").bytes == ours(write("numerals", text(md5))).encode()


def test_a_large_callee_that_is_listed_again_and_again():
    count = 100_000
    large = b"\1\0" + callees(*((n, b"\1\0\0") for n in range(count)))
    last = b"\2" + callees((count - 1, b"\3\0"), (count, b"\4\0"))
    path = extbinary(b"\0\0\1\0" + callees((0, large)), b"\0\1" + callees(*[(0, last)] * count))
    ending = f"  1.{count - 1}: f:1\n   !CFGChecksum: 3\n  !CFGChecksum: 2\n !CFGChecksum: 1\n"
    assert in_linear_time(path).out.endswith(ending)


def test_a_function_that_comes_again_and_again_with_metadata_of_absent_callees():
    function, metadata = b"\0\0\1\0\0", b"\0\7" + callees(*[(0, b"\1\0")] * 100_000)
    assert ours(extbinary(function * 3, metadata)) == "f:3:0\n !CFGChecksum: 7\n"
    error = in_linear_time(extbinary(function * 100_000, metadata), status=1).err
    assert "in: " in error and "repeat their metadata more than 64 times" in error
