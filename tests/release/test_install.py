"""What is installed works outside the checkout: the command, its manual, and the library."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.tools import BUILD, ROOT, profmill, run, write

pytestmark = pytest.mark.unsanitized

RUNS = ROOT / "examples" / "wordcount" / "runs"
EXAMPLE = ROOT / "examples" / "library"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, as a tarball is."""
    top = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", top / "first")
    return (top / "first").rename(top / "moved")


def assert_runs_the_main_job(prefix):
    expected = profmill("merge", RUNS).bytes
    assert os.listdir(prefix / "bin") == ["profmill"]
    assert run(prefix / "bin/profmill", "merge", RUNS).bytes == expected
    drop_ins = {"PATH": str(prefix / "libexec/profmill")}
    assert run("llvm-profdata", "merge", RUNS, env=drop_ins).bytes == expected
    branch = write("a.fdata", "1 f 0 1 g 0 0 2\n")
    assert run("merge-fdata", branch, branch, env=drop_ins).out == "1 f 0 1 g 0 0 4\n"


def assert_example_works(program, **options):
    done = run(program, RUNS, "merged", **options)
    assert Path("merged").read_bytes() == profmill("merge", RUNS).bytes
    total, *counters = map(int, re.findall(r": (\d+)", done.out))
    assert re.match(r"\S*(main|count)", done.out) and total == sum(counters) > 0
    bad = run(program, write("bad", "1 f 0 1 g 0 0 2\nnonsense\n"), "merged", status=1, **options)
    assert bad.err.splitlines()[-1].startswith("error: bad")


def test_cmake_install(prefix):
    assert_runs_the_main_job(prefix)


def test_the_packages():
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path("made").resolve())
    (deb,), (tarball,) = Path("made").glob("*.deb"), Path("made").glob("*.tar.gz")
    run("dpkg-deb", "--extract", deb, "root")
    assert_runs_the_main_job(Path("root/usr").resolve())
    assert {"libc6", "libdw1", "libbz2-1.0"} <= set(
        re.findall(r"[\w.-]+", run("dpkg-deb", "--field", deb, "Depends").out)
    )
    shutil.unpack_archive(tarball, "unpacked")
    assert_runs_the_main_job(next(Path("unpacked").iterdir()).resolve())


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_a_clone_builds_with_clang_and_installs():
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), "clone")
    quick = ["-DCMAKE_C_COMPILER=clang-14", "-DCMAKE_BUILD_TYPE=Debug"]
    run("cmake", "-S", "clone", "-B", "clone/build", "-G", "Ninja", *quick)
    run("cmake", "--build", "clone/build")
    run("cmake", "--install", "clone/build", "--prefix", Path("prefix").resolve())
    shutil.rmtree("clone")
    assert_runs_the_main_job(Path("prefix").resolve())


@pytest.mark.parametrize("link", [[], ["--static"]])
def test_the_example_builds_with_pkg_config(prefix, link):
    found = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", *link, "profmill", env=found).out.split()
    if link:
        flags[flags.index("-lprofmill")] = "-l:libprofmill.a"
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    run("gcc", *strict, EXAMPLE / "hottest.c", *flags, "-o", "hottest")
    assert_example_works("./hottest", env={} if link else {"LD_LIBRARY_PATH": str(prefix / "lib")})


def test_the_example_builds_with_cmake(prefix):
    run("cmake", "-S", EXAMPLE, "-B", "example", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "example")
    for name in ("hottest", "hottest-static"):
        assert_example_works(f"example/{name}")


def test_a_cxx_program_in_another_locale(prefix):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", "./de")
    source = Path(__file__).parent / "programs" / "localized.cc"
    library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lprofmill"]
    run("g++", "-Wall", "-Werror", source, *library, "-o", "localized")
    stats = write("a.stats", '{"time.a.wall": 1.25e-01}')
    done = run("./localized", stats, env={"LOCPATH": os.getcwd(), "LC_ALL": "de"})
    assert done.out == profmill("merge", stats).out + "0,5\n"


def names(*arguments):
    listed = run("nm", "--just-symbols", "--extern-only", *arguments).out.split()
    return [name.split("@")[0] for name in listed]


def test_the_libraries_keep_to_their_names(prefix):
    header = "".join(path.read_text() for path in (prefix / "include/profmill").iterdir())
    declared = re.findall(r"\b(pm_\w+)\(", re.sub("//.*", "", header))
    assert sorted(names("-D", "--defined-only", prefix / "lib/libprofmill.so")) == sorted(declared)
    defined = names("--defined-only", prefix / "lib/libprofmill.a")
    assert all(name.startswith("pm_") for name in defined) and len(set(defined)) == len(defined)
    forbidden = {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit", "abort", "signal"}
    assert not forbidden & set(names("--undefined-only", prefix / "lib/libprofmill.a"))


def test_the_manual_page_has_every_option(prefix):
    done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/profmill.1")
    assert done.err == ""
    commands = re.findall(r"^  (\w+)  ", profmill("help").out, re.M)
    assert {"merge", "show", "diff"} < set(commands)
    for command in commands:
        assert f"profmill {command}" in done.out
        for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", profmill("help", command).out, re.M):
            assert option in done.out or option == "--help"


BASH = """source share/bash-completion/completions/profmill
read -ra COMP_WORDS <<<"${1//=/ = }"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
completer=$(complete -p profmill | grep -o '_[a-z_]*')
$completer profmill "${COMP_WORDS[@]: -1}" "${COMP_WORDS[@]: -2:1}"
echo "${COMPREPLY[@]}"
"""
ZSH = """zmodload zsh/zpty; zpty shell zsh -f
zpty -w shell 'fpath+=($PWD/share/zsh/vendor-completions); autoload compinit; compinit -uD'
zpty -w shell 'profmill() { print -r -- "<$*>"; exit }'
zpty -w shell "$1\t"; zpty -r shell printed '*<[a-z]*>'; print -r -- ${printed##*<}
"""
FISH = "source share/fish/vendor_completions.d/profmill.fish; complete -C $argv[1]"


@pytest.mark.parametrize(
    "shell", [["bash", "-c", BASH, "-"], ["zsh", "-fc", ZSH, "-"], ["fish", "-Nc", FISH]]
)
def test_completions(prefix, shell):
    for typed, completed in [
        ("profmill coll", "collect"),
        ("profmill merge --spar", "--sparse"),
        ("profmill merge --failure-mode=w", "warn"),
    ]:
        assert completed in run(*shell, typed, cwd=prefix, env={"HOME": os.getcwd()}).out
