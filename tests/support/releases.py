"""Profiles of every kind for the two releases of tests/compare/programs/shop.cc."""

import json
import platform
import random
from functools import cache

import pytest

from .perfdata import Event, Program, Recording
from .tools import ROOT, llvm, profmill, run

SOURCE = ROOT / "tests" / "compare" / "programs" / "shop.cc"
ROUNDS = "90"
LOOKUP, PRICE, LEGACY, MODERN = (
    f"shop::{name}(unsigned int)" for name in ("lookup", "price", "legacy", "modern")
)


def diff(*arguments, **options):
    return json.loads(profmill("diff", "--format=json", *arguments, **options).out)


class Release:
    """Each method makes a profile, once, and gives its path."""

    def __init__(self, number, folder):
        self.number, self.folder = number, folder

    def run(self, *command, **options):
        return run(*command, cwd=self.folder, **options)

    def build(self, name, *options):
        source = [SOURCE.name, f"-DRELEASE={self.number}", "-O2", "-fno-unroll-loops"]
        run(llvm("clang"), *source, *options, "-o", self.folder / name, cwd=SOURCE.parent)
        return self.folder / name

    @cache
    def raw(self, option="-fprofile-generate"):
        path = self.folder / f"run{option}.profraw"
        self.run(self.build("counting", option), ROUNDS, env={"LLVM_PROFILE_FILE": str(path)})
        return path

    def merged(self, name, *arguments):
        profmill("merge", *arguments, "-o", self.folder / name)
        return self.folder / name

    @cache
    def indexed(self):
        return self.merged("shop.profdata", self.raw())

    @cache
    def front_end(self):
        return self.raw("-fprofile-instr-generate")

    @cache
    def program(self):
        if platform.machine() != "x86_64":
            pytest.skip("it steps through x86 code")
        options = ("-g", "-fdebug-info-for-profiling", "-no-pie", "-Wl,--emit-relocs,--build-id")
        return Program(self.build("shop", *options))

    @cache
    def recording(self):
        """Every instruction that the program runs is known, so chance has no part in a test."""
        program = self.program()
        steps = program.steps(ROUNDS)
        recording = Recording([Event()])
        recording.load(program)
        for address in random.Random(1).sample([a for a in steps if a in program.code], 20000):
            recording.sample(address, period=1000)
        return recording.save(self.folder / "perf.data")

    @cache
    def lnt(self):
        return self.merged("shop.lntprof", self.recording())

    @cache
    def sample(self):
        binary = self.program().path
        return self.merged("shop.afdo", "--to=sample", "--binary-file", binary, self.recording())

    @cache
    def fdata(self):
        options = ("-instrument", "-instrumentation-file=shop.fdata", "-o", "bolted")
        self.run(llvm("llvm-bolt"), self.program().path, *options)
        self.run("./bolted", ROUNDS)
        return self.folder / "shop.fdata"

    @cache
    def yaml(self):
        options = ("-data", self.fdata(), "-w", "shop.yaml", "-o", "/dev/null")
        self.run(llvm("llvm-bolt"), self.program().path, *options)
        return self.folder / "shop.yaml"


SORTS = ("raw", "indexed", "front_end", "recording", "lnt", "sample", "fdata", "yaml")
