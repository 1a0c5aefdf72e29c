"""MemProf data as Python values: random YAML, raw files, and what `show --memory` printed."""

import re
import struct
from collections import Counter

HOT_COLD = ["AllocCount", "TotalSize", "TotalLifetime", "TotalLifetimeAccessDensity"]
MAGIC = b"\x81rforpm\xff"
BLOCK = struct.Struct("<I4Q4IQ8I2Q2IQ2IIQ")


def random_yaml(rng, version=4, fields=HOT_COLD, first_function=0):
    """Stacks share frames and ends, as real ones do. No call or callee is repeated."""
    functions = [f"0x{rng.getrandbits(rng.choice([8, 64])):x}" for _ in range(6)]
    functions += ["main", "_Z3foov.llvm.123", "bar.__uniq.45", "baz.part.1"]
    frames = [
        f"          - {{ Function: {rng.choice(functions)}, "
        f"LineOffset: {rng.choice([number, 2**32 - 1 - number])}, "
        f"Column: {rng.randrange(200)}, IsInlineFrame: {rng.choice(['true', 'false'])} }}\n"
        for number in range(12)
    ]
    stacks = [()]
    for _ in range(30):
        stacks.append((*rng.choices(frames, k=rng.randrange(1, 4)), *rng.choice(stacks)))
    texts = sorted({"\n" + "".join(stack) if stack else " []\n" for stack in stacks})
    text = "---\nHeapProfileRecords:\n"
    for number in range(rng.randrange(1, 40)):
        text += f"  - GUID: function{first_function + number}\n"
        allocations = rng.sample(texts, rng.randrange(4))
        text += "    AllocSites:\n" if allocations else ""
        for stack in allocations:
            text += f"      - Callstack:{stack}        MemInfoBlock:\n"
            # A context has the same figures wherever it is listed.
            figures = type(rng)(stack)
            for field in fields:
                value = figures.choice([1, 4, 5, 199_999, 200_000, figures.getrandbits(24)])
                text += f"          {field}: {value}\n"
        calls = rng.sample(texts, rng.randrange(4))
        text += "    CallSites:\n" if calls else ""
        for stack in calls:
            text += f"      - Frames:{stack}"
            callees = [f"callee{n}" for n in rng.sample(range(99), rng.choice([0, 1, 9]))]
            if callees and version >= 4:
                text += f"        CalleeGuids: [ {', '.join(callees)} ]\n"
    return text + (random_accesses(rng) if version >= 4 and rng.random() < 0.7 else "") + "...\n"


def random_accesses(rng):
    text = "DataAccessProfiles:\n  SampledRecords:\n"
    for number in range(rng.randrange(1, 9)):
        name = rng.choice(["v{}", "v{}.llvm.7", ".L{}", "v.__uniq.{}.cold", "'a: {}'"])
        symbol = f"Symbol: {name.format(number)}"
        text += f"    - {rng.choice([symbol, f'Hash: {rng.getrandbits(64)}'])}\n"
        text += f"      AccessCount: {rng.randrange(4)}\n"
        lines = rng.sample(range(999), rng.randrange(3))
        text += "      Locations:\n" if lines else ""
        for line in lines:
            text += f"        - FileName: {rng.choice(['a.h', 'dir/b.cc'])}\n"
            text += f"          Line: {line}\n"
    text += "  KnownColdSymbols:\n" + "".join(f"    - c{n}\n" for n in rng.sample(range(99), 3))
    hashes = ", ".join(str(rng.getrandbits(64)) for _ in range(rng.randrange(12)))
    return text + f"  KnownColdStrHashes: [ {hashes} ]\n"


def parts_of(shown):
    """The summary, each function's record in any order, and the data access profile."""
    heap, _, accesses = shown.removesuffix("...\n").partition("DataAccessProfiles:\n")
    summary, *records = heap.split("  - GUID:")
    return summary, sorted(records), accesses


def entries_of(shown):
    """How often each function lists each context, and each call."""
    allocations, calls = Counter(), Counter()
    for record in parts_of(shown)[1]:
        guid, *entries = re.split(r"(?m)^      - ", re.sub(r"(?m)^    \w+Sites:\n", "", record))
        for entry in entries:
            (calls if entry.startswith("Frames") else allocations)[guid.strip(), entry] += 1
    return allocations, calls


class Dump:
    """One dump of a raw file of version 4 or 5 without histograms, to be changed and written."""

    def __init__(self, content):
        _, self.version, _, segments, blocks, stacks = struct.unpack_from("<6Q", content)
        self.segments = content[segments:blocks]
        self.blocks, self.stacks = [], {}
        for number in range(word(content, blocks)):
            at = blocks + 8 + number * (8 + BLOCK.size)
            self.blocks.append((word(content, at), list(BLOCK.unpack_from(content, at + 8))))
        at = stacks + 8
        for _ in range(word(content, stacks)):
            depth = word(content, at + 8)
            self.stacks[word(content, at)] = struct.unpack_from(f"<{depth}Q", content, at + 16)
            at += 16 + 8 * depth

    def __bytes__(self):
        size = 132 if self.version == 3 else BLOCK.size
        blocks = words(len(self.blocks)) + b"".join(
            words(key) + BLOCK.pack(*fields)[:size] for key, fields in self.blocks
        )
        blocks += bytes(-len(blocks) % 8)
        stacks = words(len(self.stacks)) + b"".join(
            words(key, len(stack), *stack) for key, stack in self.stacks.items()
        )
        blocks_at = 48 + len(self.segments)
        stacks_at = blocks_at + len(blocks)
        head = words(self.version, stacks_at + len(stacks), 48, blocks_at, stacks_at)
        return MAGIC + head + self.segments + blocks + stacks


def word(content, at):
    return struct.unpack_from("<Q", content, at)[0]


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)
