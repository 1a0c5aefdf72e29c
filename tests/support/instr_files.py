"""A writer of raw files and a reader of indexed ones, independent of the product's."""

import struct
import zlib
from pathlib import Path

from .instr_model import BYTE_COVERAGE, CALLS, CONTEXT_SENSITIVE, MEMOPS, TEMPORAL, UNKNOWN, VTABLES
from .instr_model import Content, md5
from .tools import profmill, write


def padded(data):
    return data + bytes(-len(data) % 8)


def uleb128(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + uleb128(number >> 7)


def name_table(names, compress):
    table = b""
    for first in range(0, len(names), 50):
        text = "\1".join(names[first : first + 50]).encode(errors="surrogateescape")
        stored = zlib.compress(text) if compress else text
        table += uleb128(len(text)) + uleb128(len(stored) if compress else 0) + stored
    return table


def value_data(record, addresses, order):
    body = b""
    for kind, sites in sorted(record.sites.items()):
        body += struct.pack(order + "II", kind, len(sites)) + padded(bytes(map(len, sites)))
        for number, (value, count) in enumerate(entry for site in sites for entry in site):
            if kind != MEMOPS:
                inside = 16 * (kind == VTABLES)
                value = 0x1000 + number if value == UNKNOWN else addresses[value] + inside
            body += struct.pack(order + "QQ", value, count)
    return struct.pack(order + "II", 8 + len(body), len(record.sites)) + body


def raw_of(
    records,
    version=10,
    flags=0,
    order="<",
    bits=64,
    base=0x10000000,
    compress=True,
    ids=(),
    values=True,
    stamps=None,
):
    """One raw profile, as a program loaded at `base` would write it."""
    pointer = "Q" if bits == 64 else "I"
    pointers = 3 + (version >= 9) + (version >= 11)
    tail = "IHH" + {9: "I", 10: "HxxI", 11: "HxxI"}.get(version, "")
    layout = struct.Struct(f"{order}QQ{pointers}{pointer}{tail}")
    size = layout.size + -layout.size % 8
    data_at, counters_at, bitmap_at = base + 0x400000, base + 0x100000, base + 0x300000
    vtables = sorted({v for r in records for site in r.sites.get(VTABLES, []) for v, _ in site})
    names = [record.name for record in records]
    addresses = {name: base + 64 * number for number, name in enumerate(names + vtables, 1)}

    def wrap(number):
        return number % 2**bits

    data = counters = bitmap = b""
    for record in records:
        origin = data_at + len(data) if version >= 8 else 0
        stored = struct.pack(order + "Q", stamps.get(record.name, 0)) if flags & TEMPORAL else b""
        if flags & BYTE_COVERAGE:
            stored += bytes(0 if count else 255 for count in record.counts)
        else:
            stored += struct.pack(f"{order}{len(record.counts)}Q", *record.counts)
        fields = [md5(record.name), record.hash, wrap(counters_at + len(counters) - origin)]
        fields += [0] * (version >= 11) + [wrap(bitmap_at + len(bitmap) - origin)] * (version >= 9)
        fields += [addresses[record.name], base + 0x500000]
        fields.append(len(stored) // (1 if flags & BYTE_COVERAGE else 8))
        kinds = (CALLS, MEMOPS, VTABLES)[: 2 + (version >= 10)]
        fields += [len(record.sites.get(kind, [])) for kind in kinds]
        fields += [len(record.bitmap)] * (version >= 9)
        data += padded(layout.pack(*fields))
        counters += stored
        bitmap += record.bitmap

    id_bytes = b"".join(struct.pack(order + "Q", len(one)) + padded(one) for one in ids)
    table, vtable_names = name_table(names, compress), name_table(vtables, compress)
    vtable_data = b"".join(
        padded(struct.pack(f"{order}Q{pointer}I", md5(name), addresses[name], 48))
        for name in vtables
    )
    origin = data_at if version >= 8 else 0
    header = [0xFF6C70726F667281 if bits == 64 else 0xFF6C70726F665281, version | flags]
    header += [len(id_bytes)] * (version >= 7) + [len(data) // size] + [0] * (version >= 5)
    header += [len(counters) // (1 if flags & BYTE_COVERAGE else 8)]
    header += [-len(counters) % 8] * (version >= 5)
    header += [len(bitmap), -len(bitmap) % 8] * (version >= 9) + [0, 0, 0] * (version >= 11)
    header += [len(table), wrap(counters_at - origin)] + [wrap(bitmap_at - origin)] * (version >= 9)
    header += [base] + [len(vtables), len(vtable_names)] * (version >= 10) + [1 + (version >= 10)]
    header += [len(id_bytes)] * (version == 6)
    sections = [id_bytes, data, counters, bitmap, table, vtable_data, vtable_names]
    sections += [value_data(r, addresses, order) for r in records if r.sites and values]
    return struct.pack(f"{order}{len(header)}Q", *header) + b"".join(map(padded, sections))


class Indexed:
    """An indexed file of version 4 or later."""

    def __init__(self, path):
        self.bytes, self.at = Path(path).read_bytes(), 0
        magic, word, _, _, table = self.words(5)
        assert magic == 0x8169666F72706CFF
        self.version, self.flags = word % 2**32, word >> 32 << 32
        offsets = {first: self.words(1)[0] for first in (8, 9, 10, 12) if self.version >= first}
        self.summaries = [self.summary() for _ in range(2 if self.flags & CONTEXT_SENSITIVE else 1)]

        self.at, self.records = table, {}
        buckets, names = self.words(2)
        for number, offset in enumerate(self.words(buckets)):
            self.at = offset
            for _ in range(self.unpack("H")[0] if offset else 0):
                assert self.item() % buckets == number
        assert len({name for name, _ in self.records}) == names
        self.ids = self.binary_ids(offsets[9]) if 9 in offsets else []
        self.seen, self.traces = self.read_traces(offsets[10]) if self.flags & TEMPORAL else (0, [])

    def take(self, size):
        self.at += size
        return self.bytes[self.at - size : self.at]

    def unpack(self, layout):
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def words(self, count):
        return list(self.unpack(f"{count}Q"))

    def summary(self):
        fields, cutoffs = self.words(2)
        return self.words(fields + 3 * cutoffs)

    def item(self):
        stored_md5, name_size, data_size = self.words(3)
        name = self.take(name_size).decode(errors="surrogateescape")
        assert md5(name) == stored_md5
        end = self.at + data_size
        while self.at < end:
            function_hash, count = self.words(2)
            assert (name, function_hash) not in self.records
            content = self.records[name, function_hash] = Content(self.words(count))
            if self.version >= 11:
                content.bitmap = bytes(self.words(*self.words(1)))
            for _ in range(self.unpack("II")[1]):
                kind, sites = self.unpack("II")
                lengths = self.take(sites + -sites % 8)[:sites]
                content.sites[kind] = [sorted(self.unpack("QQ") for _ in range(n)) for n in lengths]
        assert self.at == end
        return stored_md5

    def binary_ids(self, offset):
        self.at, ids = offset, []
        end = offset + 8 + self.words(1)[0]
        while self.at < end:
            (size,) = self.words(1)
            ids.append(self.take(size + -size % 8)[:size])
        return ids

    def read_traces(self, offset):
        self.at, traces = offset, []
        count, seen = self.words(2)
        for _ in range(count):
            weight, length = self.words(2)
            traces.append((weight, self.words(length)))
        return seen, traces

    def counts(self):
        return {name: content.counts for (name, _), content in self.records.items()}


def inputs_of(*contents):
    return [write(f"in{number:02}", content) for number, content in enumerate(contents)]


def merge(*arguments, **options):
    """Merge to out.profdata. The result has the run's standard error as `err`."""
    err = profmill("merge", "-o", "out.profdata", *arguments, **options).err
    merged = Indexed("out.profdata")
    merged.err = err
    return merged


def refusal(*arguments):
    """The message of a merge that must fail and write nothing."""
    err = profmill("merge", "-o", "refused.profdata", *arguments, status=1).err
    assert not Path("refused.profdata").exists()
    return err
