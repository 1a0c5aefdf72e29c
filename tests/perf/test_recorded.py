"""Fresh recordings, against perf itself."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support.perfdata import build, lnt, shares
from support.tools import llvm, profmill, run, write

ROUNDS = "600000"


def record(*command, options=()):
    events = () if "-e" in options else ("-e", "cpu-clock:u")
    output = () if "-o" in options else ("-o", "a.data")
    probe = run("perf", "record", "-N", "-B", *events, *options, "-o", "probe", "true", status=None)
    if probe.status:
        pytest.skip(f"perf cannot record here: {probe.err[:200]}")
    result = run("perf", "record", "-q", *events, *output, *options, "--", *command)
    if not output:
        write("a.data", result.bytes)


def check_against_perf(*binaries):
    """Totals, and the shares of these binaries' functions."""
    totals, periods = Counter(), Counter()
    script = run("perf", "script", "-i", "a.data", "-G", "-F", "event,period,ip,sym,dso").out
    for period, event, name, path in re.findall(r"(\d+) +(\S+): +\w+ (.*) \((.*)\)", script):
        totals[event] += int(period)
        if Path(path).name in binaries and name != "[unknown]":
            periods[event, name] += int(period)
    assert lnt("getTopLevelCounters", "a.data") == totals
    assert periods
    for event in totals:
        ours = Counter()
        for name, share in shares("a.data", "--min-percent=0", event=event).items():
            ours[name.split(" [")[0]] += share
        theirs = {n: 100 * x / totals[event] for (e, n), x in periods.items() if e == event}
        hot = [name for name, share in theirs.items() if share > 1 and name[0] != "_"]
        assert {n: ours[n] for n in hot} == pytest.approx({n: theirs[n] for n in hot})


@pytest.mark.threads
@pytest.mark.parametrize(
    "options",
    [
        (),
        ("-g",),
        ("--call-graph", "dwarf", "-F", "500"),
        ("-z",),
        ("-o", "-"),
        ("-c", "100000"),
        ("--threads",),
        ("--threads", "-z"),
        ("--buildid-mmap",),
        ("-e", "cpu-clock:u,page-faults/call-graph=fp/u"),
        ("-e", "{cpu-clock,page-faults}:uS"),
    ],
    ids=" ".join,
)
def test_ways_to_record(work, options):
    record(work.path, ROUNDS, options=("--no-bpf-event", *options))
    check_against_perf("work")
    assert profmill("merge", "a.data").bytes == profmill("lnt", "upgrade", "a.data", "-").bytes
    assert "helper [work.c]" in profmill("show", "a.data").out


def test_fork_exec_and_dlopen():
    """Two programs at one address, and two libraries at another, the first of them twice."""
    spin = "{ for (volatile int i = 0; i < 20000000; i++); }\n"
    for name in ("first", "second"):
        run("gcc", "-shared", write(f"{name}.c", f"void {name}(void) {spin}"), "-o", f"{name}.so")
    write(
        "parent.c",
        f"""#include <dlfcn.h>
        #include <sys/wait.h>
        #include <unistd.h>
        void own(void) {spin}
        static void use(const char *path, const char *name) {{
            void *library = dlopen(path, RTLD_NOW);
            ((void (*)(void))dlsym(library, name))();
            dlclose(library);
        }}
        int main(void) {{
            if (!fork()) {{ own(); execl("./work", "work", "200000", NULL); }}
            use("./first.so", "first"); use("./second.so", "second"); use("./first.so", "first");
            wait(NULL);
            own();
        }}""",
    )
    run("gcc", "-no-pie", "parent.c", "-o", "parent")
    build("-no-pie")
    record("./parent", options=("--no-bpf-event",))
    check_against_perf("parent", "work", "first.so", "second.so")
    assert {"own", "first", "second", "helper [work.c]"} <= set(
        shares("a.data", event="cpu-clock:u")
    )


def test_fdata_equals_perf2bolts(work):
    record(work.path, ROUNDS, options=("--no-bpf-event",))
    run(llvm("perf2bolt"), "--ba", "-p", "a.data", "-o", "theirs", work.path)
    ours = profmill("merge", "--to=fdata", "--binary-file", work.path, "a.data").out
    assert sorted(ours.splitlines()) == sorted(Path("theirs").read_text().splitlines())


def test_the_running_kernel():
    record(
        "dd",
        "if=/dev/urandom",
        "of=/dev/null",
        "bs=1M",
        "count=60",
        options=("--no-bpf-event", "-N", "-e", "cpu-clock:k"),
    )
    if not int(open("/proc/kallsyms").readline().split()[0], 16):
        pytest.skip("the kernel hides its addresses")
    check_against_perf("[kernel.kallsyms]")
