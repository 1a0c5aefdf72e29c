"""Instrumentation profiles as plain data: random ones, and their sum worked out independently."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field

LOOP_ENTRIES, IR, CONTEXT_SENSITIVE, ENTRY_FIRST = (1 << bit for bit in (55, 56, 57, 58))
CORRELATED, BYTE_COVERAGE, ENTRY_ONLY, MEMPROF, TEMPORAL = (1 << bit for bit in range(59, 64))
CALLS, MEMOPS, VTABLES = range(3)
MAX_COUNT = 2**64 - 3
HOT, WARM = 2**64 - 1, 2**64 - 2
UNKNOWN = "** External Symbol **"


def md5(name):
    if name == UNKNOWN:
        return 0
    return int.from_bytes(hashlib.md5(name.encode(errors="surrogateescape")).digest()[:8], "little")


@dataclass
class Record:
    name: str
    hash: int
    counts: list
    bitmap: bytes = b""
    sites: dict = field(default_factory=dict)  # by kind: for each site, [(name or size, count)]


@dataclass
class Content:
    """What an indexed file holds for one function. Targets are MD5s, and sites are sorted."""

    counts: list
    bitmap: bytes = b""
    sites: dict = field(default_factory=dict)


def text_of(records, *directives):
    lines = [f":{directive}" for directive in directives]
    has_bitmaps = any(record.bitmap for record in records)
    for record in records:
        lines += [record.name, record.hash, len(record.counts), *record.counts]
        # Without "$0", llvm-profdata gives a record the bitmap of the one before.
        if has_bitmaps:
            lines += [f"${len(record.bitmap)}", *map(hex, record.bitmap)]
        if record.sites:
            lines.append(len(record.sites))
        for kind, sites in sorted(record.sites.items()):
            lines += [kind, len(sites)]
            for site in sites:
                lines += [len(site), *(f"{value}:{count}" for value, count in site)]
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def random_program(rng, functions, kinds=(CALLS, MEMOPS), bitmaps=False, hash_bits=32):
    """Records whose counts are all zero."""
    stems = ["main", "f", "_ZN4core3fmt5write" * 9, "lib/a b.c;static", "-[Objective c:]", "café"]
    return [
        Record(
            f"{rng.choice(stems)}{number}",
            rng.getrandbits(hash_bits),
            [0] * rng.choice([1, 1, 2, 3, 9, 17, 40]),
            bytes(rng.choice([0, 0, 1, 9]) if bitmaps else 0),
            {kind: [[]] * rng.choice([1, 2, 9]) for kind in kinds if rng.random() < 0.3},
        )
        for number in range(functions)
    ]


def random_run(rng, program):
    """The same functions with counts. About half of them did not run."""
    values = {
        CALLS: [record.name for record in program[:12]],
        MEMOPS: [0, 1, 8, 64, 513],
        VTABLES: [f"_ZTV{number}" for number in range(4)],
    }

    def count():
        return rng.getrandbits(rng.choice([0, 3, 12, 40]))

    def site(kind):
        chosen = rng.sample(values[kind], rng.randint(0, min(3, len(values[kind]))))
        return [(value, 1 + count()) for value in chosen]

    return [
        Record(
            record.name,
            record.hash,
            [count() for _ in record.counts],
            rng.randbytes(len(record.bitmap)),
            {kind: [site(kind) for _ in sites] for kind, sites in record.sites.items()},
        )
        if rng.random() < 0.5
        else record
        for record in program
    ]


def sum_of(runs, weights=None):
    """The Content of each (name, hash), for runs that do not conflict."""
    sums = {}
    for records, weight in zip(runs, weights or [1] * len(runs)):
        for record in records:
            blank = {kind: [Counter() for _ in sites] for kind, sites in record.sites.items()}
            total = sums.setdefault(
                (record.name, record.hash),
                Content([0] * len(record.counts), bytes(len(record.bitmap)), blank),
            )
            total.counts = [a + b * weight for a, b in zip(total.counts, record.counts)]
            total.bitmap = bytes(a | b for a, b in zip(total.bitmap, record.bitmap))
            for kind, sites in record.sites.items():
                for site_total, site in zip(total.sites[kind], sites):
                    for value, count in site:
                        site_total[value if kind == MEMOPS else md5(value)] += count * weight
    for total in sums.values():
        total.sites = {
            kind: [sorted(site.items()) for site in sites] for kind, sites in total.sites.items()
        }
    return sums
