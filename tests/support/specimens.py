"""A small file of each format, for the tests that hold for all of them."""

import pickle
import zlib

from .instr_files import raw_of
from .instr_model import CALLS, IR, MEMOPS, TEMPORAL, VTABLES, Record
from .perfdata import Recording
from .tools import profdata, profmill, write

RUN = [
    Record("alpha", 1, [1, 2], b"\1", {CALLS: [[("beta", 3)]], VTABLES: [[("_ZTV1A", 3)]]}),
    Record("beta", 2, [3], sites={MEMOPS: [[(8, 4), (16, 5)]]}),
]
SAMPLES = """\
main:184:1
 4.2: 34
 9: 64 _Z3bari:47 _Z3fooi:17
 10: inline1:86
  1: 86
_Z3bari:201:47
 1: 201
"""
FDATA = """\
1 main 1a 1 leaf/1 0 2 50
1 main 2b 1 main 10 0 7
0 [unknown] 0 1 main 0 0 1
"""
BOLT_YAML = """\
---
header:
  profile-version: 1
  binary-name:     a.out
  binary-build-id: '<unknown>'
  profile-flags:   [ lbr ]
  profile-origin:  branch profile reader
  profile-events:  ''
  dfs-order:       false
  hash-func:       xxh3
functions:
  - name:            main
    fid:             1
    hash:            0x50BB
    exec:            3
    nblocks:         2
    blocks:
      - bid:             0
        insns:           5
        calls:           [ { off: 0x7, fid: 1, cnt: 5 } ]
        succ:            [ { bid: 1, cnt: 2, mis: 1 } ]
...
"""
MEMPROF_YAML = """\
---
HeapProfileRecords:
  - GUID: main
    AllocSites:
      - Callstack:
          - { Function: a.out, LineOffset: 1, Column: 2, IsInlineFrame: true }
          - { Function: 0x1234, LineOffset: 3, Column: 4, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount: 3
    CallSites:
      - Frames:
          - { Function: 0x1234, LineOffset: 3, Column: 4, IsInlineFrame: false }
        CalleeGuids: [ 0x1, 0x2 ]
DataAccessProfiles:
  SampledRecords:
    - Symbol: table
      AccessCount: 10
      Locations:
        - FileName: a.c
          Line: 1
  KnownColdStrHashes: [ 7 ]
...
"""
STATS = '{\n\t"isel.NumBlocks": 12,\n\t"time.pass.Inliner.wall": 1.5e-03\n}\n'


def converted(content, *options, tool=profmill, **how):
    tool("merge", write("specimen.in", content), "-o", "specimen.out", *options, **how)
    with open("specimen.out", "rb") as file:
        return file.read()


def raw():
    return raw_of(RUN, flags=IR | TEMPORAL, ids=[b"build id"], stamps={"alpha": 1})


def recording():
    made = Recording()
    made.map("/no/such/program", 0x1000, 0x1000)
    for step in range(4):
        made.sample(0x1010 + step, period=10)
    return made.as_file()


def lnt_v1():
    rows = [[{"cycles": 75.0}, 0x10, "\tnop"], [{"cycles": 25.0}, 0x11, "\tret"]]
    functions = {"main": {"counters": {"cycles": 100.0}, "data": rows}}
    return zlib.compress(pickle.dumps({"counters": {"cycles": 400}, "functions": functions}))


# By KIND/FORMAT, as in the table of formats.
BINARY = {
    "instrumentation/raw": raw,
    "instrumentation/indexed": lambda: converted(raw()),
    "sample/sample-extbinary": lambda: converted(SAMPLES, "--compress-all-sections"),
    "sample/sample-binary": lambda: converted(SAMPLES, "--binary"),
    "sample/sample-compact": lambda: converted(
        SAMPLES, "--sample", "--compbinary", tool=profdata, version=14
    ),
    "sample/sample-gcc": lambda: converted(SAMPLES, "--gcc"),
    "perf/perf-data": recording,
    "perf/lnt-v1": lnt_v1,
    "perf/lnt-v2": lambda: converted(lnt_v1()),
}
TEXT = {
    "instrumentation/text": lambda: converted(raw(), "--text"),
    "instrumentation/memprof-yaml": MEMPROF_YAML.encode,
    "sample/sample-text": SAMPLES.encode,
    "bolt/bolt-fdata": FDATA.encode,
    "bolt/bolt-yaml": BOLT_YAML.encode,
    "statistics/stats-json": STATS.encode,
}
SPECIMENS = BINARY | TEXT
# It cannot be read without its program, so tests/memprof holds such tests for it.
WITHOUT_SPECIMEN = ["instrumentation/memprof-raw"]


def specimen(form, name="input"):
    return write(name, SPECIMENS[form]())
