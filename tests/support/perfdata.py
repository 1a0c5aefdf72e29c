"""Writing perf.data files, and the programs that they are about."""

import json
import re
import struct
from array import array
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .tools import ROOT, llvm, profmill, run, write

PROGRAMS = ROOT / "tests" / "perf" / "programs"

IP, TID, TIME, ADDR, READ, CHAIN, ID, CPU, PERIOD, STREAM, RAW, BRANCHES = (
    1 << bit for bit in range(12)
)
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | PERIOD
KERNEL, USER = 1, 2
ANY_BRANCH = 8


@dataclass
class Event:
    name: str = "cycles"
    fields: int = USUAL
    period: int = 1000
    read_format: int = 0
    branch_type: int = ANY_BRANCH
    type: int = 0
    config: int = 0


def padded(text, size=8):
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return data + bytes(size - len(data) % size)


@dataclass
class Recording:
    """Records are kept in the order in which they are added. Event N has the id N + 100."""

    events: list = field(default_factory=lambda: [Event()])
    order: str = "<"
    has_times: bool = True
    records: list = field(default_factory=list)
    build_ids: dict = field(default_factory=dict)

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def record(self, kind, body, misc=USER):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def fields(self, event, order, **values):
        ids = dict.fromkeys((ID, STREAM, IDENTIFIER), 100 + event)
        known = {IP: values.get("ip"), TIME: values["time"], PERIOD: values.get("period"), **ids}
        return b"".join(
            self.pack("II", *[values["pid"]] * 2)
            if bit == TID
            else self.pack("Q", known.get(bit, 0))
            for bit in order
            if self.events[event].fields & bit
        )

    def add(self, kind, body, pid=1, time=0, misc=USER):
        trailer = self.fields(0, (TID, TIME, ID, STREAM, CPU, IDENTIFIER), pid=pid, time=time)
        self.records.append(self.record(kind, body + trailer * self.has_times, misc))

    def map(self, path, start, size, offset=0, pid=1, time=0, misc=USER):
        body = self.pack("IIQQQ24xII", pid, pid, start, size, offset, 5, 2) + padded(str(path))
        self.add(10, body, pid, time, misc)

    def load(self, program, pid=1, time=0, with_id=True):
        """Map a program's code as the kernel would. Returns what its addresses are moved by."""
        bias = 0x7F00_0000_0000 if program.is_relocatable else 0
        self.add(3, self.pack("II", pid, pid) + padded(program.path.name[:15]), pid, time)
        for offset, address, size in program.segments:
            slack = address % 4096
            end = -(-(size + slack) // 4096) * 4096
            self.map(program.path, bias + address - slack, end, offset - slack, pid, time)
        if with_id and program.build_id:
            self.build_ids[str(program.path)] = program.build_id
        return bias

    def fork(self, pid, parent, time):
        self.add(7, self.pack("IIIIQ", pid, parent, pid, parent, time), parent, time)

    def exec(self, pid, time):
        self.add(3, self.pack("II", pid, pid) + padded("new"), pid, time, USER | 1 << 13)

    def sample(self, ip, period=1, pid=1, time=1, event=0, misc=USER, reads=(), branches=()):
        order = (IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM, CPU, PERIOD)
        body = self.fields(event, order, ip=ip, pid=pid, time=time, period=period)
        body += self.pack(f"{len(reads)}Q", *reads)
        layout = self.events[event]
        if layout.fields & CHAIN:
            body += self.pack("3Q", 2, ip, ip + 1)
        if layout.fields & RAW:
            body += self.pack("I12x", 12)
        if layout.fields & BRANCHES:
            body += self.pack("Q", len(branches)) + bytes(8 * (layout.branch_type >> 17 & 1))
            for source, target, missed in branches:
                flags = (1 if missed else 2) if self.order == "<" else (0x80 if missed else 0x40)
                body += self.pack("QQB7x", source, target, flags)
        self.records.append(self.record(9, body, misc))

    def attr(self, event):
        flags = bytes([0, 0, self.has_times * (4 if self.order == "<" else 0x20), 0, 0, 0, 0, 0])
        start = (event.type, 96, event.config, event.period, event.fields, event.read_format)
        branch_type = event.branch_type if event.fields & BRANCHES else 0
        return self.pack("IIQQQQ", *start) + flags + self.pack("24xQ16x", branch_type)

    def text(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def features(self):
        ids = b"".join(
            self.record(
                67,
                self.pack("i20sB3x", -1, value, len(value)) + padded(path, 64),
                (KERNEL if path.startswith("[kernel") else USER) | 1 << 15,
            )
            for path, value in self.build_ids.items()
        )
        names = self.pack("II", len(self.events), 96) + b"".join(
            self.attr(event) + self.pack("I", 1) + self.text(event.name) + self.pack("Q", 100 + i)
            for i, event in enumerate(self.events)
        )
        return {2: ids, 3: self.text("elsewhere"), 6: self.text("x86_64"), 12: names}

    def magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def as_file(self, data=None):
        data = b"".join(self.records) if data is None else data
        count, features = len(self.events), self.features()
        ids = b"".join(self.pack("Q", 100 + i) for i in range(count))
        attrs = b"".join(
            self.attr(event) + self.pack("QQ", 104 + 8 * i, 8)
            for i, event in enumerate(self.events)
        )
        start = 104 + len(ids) + len(attrs)
        places = (104, 112, 104 + len(ids), len(attrs), start, len(data), 0, 0)
        header = self.magic() + self.pack("9Q24x", *places, sum(1 << bit for bit in features))
        table, offset = b"", start + len(data) + 16 * len(features)
        for section in features.values():
            table += self.pack("QQ", offset, len(section))
            offset += len(section)
        return header + ids + attrs + data + table + b"".join(features.values())

    def as_pipe(self):
        start = [self.record(80, self.pack("Q", n) + part) for n, part in self.features().items()]
        for i, event in enumerate(self.events):
            start.append(self.record(64, self.attr(event) + self.pack("Q", 100 + i)))
        return self.magic() + self.pack("Q", 16) + b"".join(start + self.records)

    def as_packed(self, piece=1001, aligned=False):
        """One unfinished zstd frame of stored blocks, which cut the records anywhere."""
        data, packed = b"".join(self.records), []
        for start in range(0, len(data), piece):
            block = data[start : start + piece]
            body = (len(block) << 3).to_bytes(3, "little") + block
            body = body if start else b"\x28\xb5\x2f\xfd\x00\x38" + body
            if aligned:
                packed.append(self.record(83, self.pack("Q", len(body)) + padded(body)))
            else:
                packed.append(self.record(81, body))
        return self.as_file(b"".join(packed))

    def save(self, name="a.data"):
        return write(name, self.as_file())


class Program:
    def __init__(self, path):
        self.path = Path(path).resolve()
        facts = run(llvm("llvm-readelf"), "-lnW", self.path).out
        self.is_relocatable = "type is DYN" in facts
        found = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", facts)
        self.segments = [[int(number, 16) for number in segment] for segment in found]
        self.build_id = bytes.fromhex("".join(re.findall(r"Build ID: (\w+)", facts)))

    @cached_property
    def symbols(self):
        """The address and size of each function of a name, in order."""
        found = {}
        listing = run(llvm("llvm-nm"), "-nS", "--defined-only", self.path).out
        for address, size, name in re.findall(r"^(\w+) (\w+) [tTwW] (.*)", listing, re.M):
            found.setdefault(name, []).append((int(address, 16), int(size, 16)))
        return found

    def __getitem__(self, name):
        return self.symbols[name][0][0]

    @cached_property
    def code(self):
        """objdump's text for each address."""
        listing = run("objdump", "-d", "--no-show-raw-insn", self.path).out
        return instructions(listing)

    def steps(self, *arguments):
        """The address of each instruction of a run. It leaves maps.txt beside the program."""
        stepper, folder = PROGRAMS / "stepper.c", self.path.parent
        run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", stepper, "-o", folder / "stepper.so")
        env = {"LD_PRELOAD": "./stepper.so", "LD_BIND_NOW": "1"}
        run(self.path, *arguments, env=env, cwd=folder)
        return array("Q", (folder / "steps.bin").read_bytes())


def instructions(listing):
    return {int(at, 16): text for at, text in re.findall(r"^ +(\w+):(.*)", listing, re.M)}


def build(*options, name="work", compiler=llvm("clang"), sources=("work.c", "other.c")):
    paths = [PROGRAMS / source for source in sources]
    run(compiler, "-O2", "-Wl,--build-id", *options, *paths, "-o", name)
    return Program(name)


def lnt(*arguments, **options):
    return json.loads(profmill("lnt", *arguments, **options).out)


def shares(path, *options, event="cycles", **how):
    """Each function's percentage of an event."""
    functions = lnt("getFunctions", path, *options, **how)
    return {
        name: one["counters"][event] for name, one in functions.items() if event in one["counters"]
    }
