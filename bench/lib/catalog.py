# SPDX-License-Identifier: GPL-2.0-or-later
"""The real programs that the benchmarks of the software recorder share.

Each is a function from a size, in rough seconds of native CPU time, to a command whose output
depends on nothing else. Inputs and executables are made once, under build/bench.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import inputs

TOP = Path(__file__).resolve().parents[2]
SOURCES = TOP / "bench" / "programs.d"
CACHE = Path(os.environ.get("BENCH_CACHE", TOP / "build" / "bench"))
LLVM = Path("/usr/lib/llvm-19/bin")  # BOLT goes by the name and the folder that it is run from
MB = 1_000_000

Command = list[str]


class Missing(Exception):
    """A program that is not installed."""


def tool(name: str) -> str:
    # The system's comes first: elsewhere on the PATH it may be a version manager's script.
    path = shutil.which(name, path=os.defpath) or shutil.which(name)
    if not path:
        raise Missing(f"{name} is not installed")
    return path


def cached(name: str, make: Callable[[Path], object], source: Path) -> str:
    path = CACHE / name
    if not path.exists() or path.stat().st_mtime < source.stat().st_mtime:
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = CACHE / f"partial-{os.getpid()}-{name}"
        make(partial)
        partial.replace(path)
    return str(path)


def _input(generate: Callable[[int], str], size: float, suffix: str = ".txt") -> str:
    return cached(f"{generate.__name__}-{int(size)}{suffix}",
                   lambda path: path.write_text(generate(int(size))), Path(inputs.__file__))


def _built(source: Path, compiler: Command, suffix: str = "") -> str:
    def build(output: Path) -> None:
        subprocess.run([*compiler, "-o", output, source], check=True)

    return cached(source.name.replace(".", "-") + suffix, build, source)


def _shared_case(name: str) -> str:
    cases = TOP.parent / "shared" / "cases"
    if not (cases / "answers" / name).exists():
        raise Missing("../shared is absent")
    return _built(cases / "answers" / name, [tool("gcc"), "-O2", "-g", f"-I{cases}", "-Wl,--no-as-needed", "-lm"])


def _count(number: float) -> str:
    return str(max(1, round(number)))


def _cxx(seconds: float) -> str:
    return _input(inputs.cxx, max(0, (seconds - 0.5) * 4), ".cc")


def _cc1plus(seconds: float) -> Command:
    compiler = subprocess.check_output([tool("g++"), "-print-prog-name=cc1plus"], text=True)
    source = _built(Path(_cxx(seconds)), [tool("g++"), "-E"], ".ii")
    return [compiler.strip(), "-fpreprocessed", "-quiet", "-O2", "-frandom-seed=1", source,
            "-o", "-"]


def _sqlite3(seconds: float) -> Command:
    return [tool("sqlite3"), "-batch", "-init", os.devnull, ":memory:",
            f"CREATE TABLE size AS SELECT {_count(seconds * 100000)} AS n",
            f".read '{SOURCES / 'queries.sql'}'"]


def _java(seconds: float) -> Command:
    def build(jar: Path) -> None:
        classes = CACHE / "classes"
        subprocess.run([tool("javac"), "-d", classes, SOURCES / "Mix.java"], check=True)
        subprocess.run([tool("jar"), "cf", jar, "-C", classes, "."], check=True)

    jar = cached("mix.jar", build, SOURCES / "Mix.java")
    return [tool("java"), "-cp", jar, "Mix", _count(seconds * seconds ** 0.3 * 25)]


def _make(seconds: float) -> Command:
    """Builds a copy of this project: all of it from a size of 10, else its first objects."""
    tree = CACHE / "tree"
    if not tree.exists():
        for folder in ("util", "ui", "scripts"):
            shutil.copytree(TOP / folder, tree / folder)
        for file in (TOP / "Makefile", *TOP.glob("*.[ch]")):
            shutil.copy(file, tree)
    objects = [f"build/obj/{source.relative_to(tree).with_suffix('.o')}"
               for source in sorted(tree.glob("util/*/*.c"))]
    targets = "brperf" if seconds >= 10 else " ".join(objects[:max(2, round(seconds * 7))])
    # In a folder of its own, of which the output shows nothing, as two may run at once.
    return ["sh", "-ec", 'work=$(mktemp -d); trap \'rm -r "$work"\' EXIT; cd "$work"; '
            f"ln -s {shlex.quote(str(tree))}/* .; unset MAKEFLAGS MFLAGS; {tool('make')} -s -j2 V=1 "
            f"CFLAGS='-O2 -g -fdebug-prefix-map=$$PWD=.' {targets}; cksum {targets}"]


def _pipeline(seconds: float) -> Command:
    return ["sh", "-c", f"tr ' /' '\\n\\n' <{shlex.quote(_input(inputs.text, seconds * 16 * MB))} | "
            "grep -v '^[0-9]' | sort | uniq -c | sort -rn | sed -n '1,200s/  */ /gp'"]


def _script(interpreter: str, name: str, *arguments: str) -> Command:
    return [tool(interpreter), str(SOURCES / name), *arguments]


def _by_status(*command: str) -> Command:
    """For a program that checks itself, and whose output differs from run to run."""
    return ["sh", "-c", 'exec "$@" >&2', "sh", *command]


def _cpython_tests(*modules: str) -> Command:
    python = tool("python3")
    if subprocess.run([python, "-c", "import test.test_select"], capture_output=True).returncode:
        raise Missing("the tests of CPython are not installed")
    return _by_status(python, "-m", "test", "--verbose3", *(f"test_{name}" for name in modules))


def _stress_ng(seconds: float) -> Command:
    stressors = ("cpu", "vm", "mmap", "mprotect", "mremap", "pipe", "sock", "poll", "futex", "fork",
                 "vfork", "pthread", "signal", "sigq", "sigsegv", "sigfpe", "itimer", "longjmp",
                 "context", "qsort", "vecmath", "icache")
    return _by_status(tool("stress-ng"), "--verify", "--temp-path", tempfile.gettempdir(),
                      "--timeout", _count(seconds * 10), "--vm-bytes", "16M", "--mmap-bytes", "16M",
                      "--mremap-bytes", "16M", "--pthread-max", "16",
                      *(word for name in stressors for word in (f"--{name}", "1")))


def _hugified(seconds: float) -> Command:
    """At its start it copies its own text, and maps the copy over the original."""
    bolt = str(LLVM / "llvm-bolt")
    if not Path(bolt).exists() or not (LLVM.parent / "lib" / "libbolt_rt_hugify.a").exists():
        raise Missing("bolt-19 or libbolt-19-dev is not installed")
    source = SOURCES / "known-cost.c"

    def build(output: Path) -> None:
        plain = _built(source, [tool("gcc"), "-O1", "-no-pie", "-Wl,--emit-relocs"], "-relocs")
        with tempfile.TemporaryDirectory() as folder:
            profile, counting = f"{folder}/counts.fdata", f"{folder}/counting"
            for step in ([bolt, plain, "-instrument", f"-instrumentation-file={profile}", "-o", counting],
                         [counting, "1"],
                         [bolt, plain, f"-data={profile}", "-reorder-functions=cdsort", "-hugify",
                          "-o", str(output)]):
                subprocess.run(step, check=True, capture_output=True)

    return [cached("hugified", build, source), _count(seconds * 20)]


PROGRAMS: dict[str, Callable[[float], Command]] = {
    "gzip": lambda s: [tool("gzip"), "-9nc", _input(inputs.text, s * 16 * MB)],
    "bzip2": lambda s: [tool("bzip2"), "-c", _input(inputs.text, s * 12 * MB)],
    "xz": lambda s: [tool("xz"), "-T1", "-c", _input(inputs.text, s * 1.8 * MB)],
    "xz-T2": lambda s: [tool("xz"), "-T2", "--block-size=256KiB", "-c",
                        _input(inputs.text, s * 4 * MB)],
    "zstd": lambda s: [tool("zstd"), "-15", "--single-thread", "-qc",
                       _input(inputs.text, s * 4 * MB)],
    "sort": lambda s: [tool("sort"), "-g", "--parallel=1", _input(inputs.numbers, s * 2 * MB)],
    "sqlite3": _sqlite3,
    "python3": lambda s: _script("python3", "mix.py", _count(s * 70), "0"),
    "python3-threads": lambda s: _script("python3", "mix.py", _count(s * 70), "4"),
    "node": lambda s: _script("node", "mix.js", _count(s * 50)),
    "java": _java,
    "go": lambda s: [_built(SOURCES / "mix.go", [tool("go"), "build"]), _count(s * 55)],
    "rust": lambda s: [_built(SOURCES / "mix.rs", [tool("rustc"), "-O"]), _count(s * 60)],
    "cc1plus": _cc1plus,
    "g++": lambda s: [tool("g++"), "-O2", "-frandom-seed=1", "-S", "-o", "-", _cxx(s)],
    "make": _make,
    "pipeline": _pipeline,
    "perl": lambda s: _script("perl", "words.pl", _input(inputs.text, s * 8 * MB)),
    "jq": lambda s: [tool("jq"), "-c", "-f", str(SOURCES / "reshape.jq"),
                     _input(inputs.records, s * 4 * MB)],
    "mawk": lambda s: [tool("mawk"), "-f", str(SOURCES / "words.awk"),
                       _input(inputs.text, s * 24 * MB)],
    "lz4": lambda s: [tool("lz4"), "-12", "-c", _input(inputs.text, s * 16 * MB)],
    "brotli": lambda s: [tool("brotli"), "-q", "9", "-c", _input(inputs.text, s * 5 * MB)],
    "gawk": lambda s: [tool("gawk"), "-f", str(SOURCES / "words.awk"), _input(inputs.text, s * 8 * MB)],
    "sed": lambda s: [tool("sed"), "-E", r"s/([a-m]+)([n-z]+)/\2\1/g", _input(inputs.text, s * 4 * MB)],
    "factor": lambda s: [tool("factor"), *(str(10**27 + 2 * n + 1) for n in range(int(s * 400)))],
    "three-loops": lambda _: ["sh", "-c", 'exec "$0" >/dev/null', _shared_case("mix.c")],
    "png": lambda s: [_shared_case("png.c"), _count(s * 2.7)],
    "known-cost": lambda s: [_built(SOURCES / "known-cost.c", [tool("gcc"), "-O1", "-g"]),
                             _count(s * 40)],
    "vectors": lambda s: [_built(SOURCES / "vectors.c", [tool("gcc"), "-O3"]), _count(s * 5e6)],
    "node-workers": lambda s: _script("node", "workers.js", _count(s * 12)),
    "hugified": _hugified,
    "stress-ng": _stress_ng,
    "cpython-signal": lambda _: _cpython_tests("signal"),
    "cpython-threading": lambda _: _cpython_tests("threading"),
    "cpython-subprocess": lambda _: _cpython_tests("subprocess"),
    "cpython-select": lambda _: _cpython_tests("select", "poll", "epoll"),
}

# Those on which the recorder's safety and cost are judged: runtimes, threads and children.
EVERYDAY = ["gzip", "bzip2", "xz-T2", "sort", "sqlite3", "python3-threads", "node", "java", "go",
            "rust", "g++", "make", "pipeline"]
# Those that are hard on a recorder: they copy their own text, or test the kernel's behaviour.
DEMANDING = ["node-workers", "hugified", "stress-ng", "cpython-signal", "cpython-threading",
             "cpython-subprocess", "cpython-select"]

# The same in any shell: the locale decides how sort compares, and the seeds how tables fill.
ENVIRONMENT = {"LC_ALL": "C", "PYTHONHASHSEED": "1", "PERL_HASH_SEED": "1"}


def command(name: str, seconds: float) -> Command:
    return PROGRAMS[name](seconds)
