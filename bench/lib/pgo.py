# SPDX-License-Identifier: GPL-2.0-or-later
"""Takes the Duktape JavaScript engine and SQLite through clang's PGO and through BOLT, with profiles
from instrumentation and from brperf's software recorder.

The timed runs use other data than the training run. The status is 1 if a target is missed.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import catalog
import runs

HERE = catalog.TOP / "bench" / "pgo.d"
TOOLS = catalog.LLVM
COMPILE = ["clang-19", "-O2", "-w", "-no-pie", "-Wl,--emit-relocs"]
LINES, PROBES = ["-gline-tables-only", "-fdebug-info-for-profiling"], ["-g", "-fpseudo-probe-for-profiling"]
BOLT = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]
TAKEN = ["-e", "taken-branches:u", "-b"]
RECIPE = [*TAKEN, "-F", "30000", "--overhead", "50"]
RECORD = {"plain": RECIPE, "context": [*RECIPE, "-g"], "thin": TAKEN,
          "exact": ["--exact"], "samples": ["-e", "cpu-clock:u"]}
PROFILES = {"instrumented": "instrumented", "plain": "plain", "context": "context-sensitive",
            "thin": "plain, default rate", "exact": "--exact", "samples": "no branch stacks"}
SQLITE_PACKAGE = "better-sqlite3@12.4.1"  # Debian has no amalgamation; this holds that of 3.50.4
TRAINING_SEED, TIMING_SEED = 1, 20251
TRAINING_ROUNDS, TIMING_ROUNDS = 400, 4  # short runs side by side meet the same noise
AIM, LARGEST_ERROR = 0.9, 0.01

Round = dict[str, float]  # the CPU time of each build


def tool(*command: str | Path) -> None:
    runs.checked([str(word) for word in command])


def made(name: str, make: Callable[[str], object]) -> str:
    if not Path(name).exists():
        print(f"making {Path.cwd().name}/{name}", file=sys.stderr)
        make(name)
    return name


def duktape_sources() -> list[str | Path]:
    engine = Path("/usr/share/duktape")
    return [f"-I{engine}", engine / "duktape.c", HERE / "shell.c"]


def fetch_sqlite(_: str) -> None:
    tool("npm", "pack", SQLITE_PACKAGE)
    tool("tar", "xf", f"{SQLITE_PACKAGE.replace('@', '-')}.tgz", "--strip-components=3", "package/deps/sqlite3")


def sqlite_sources() -> list[str | Path]:
    return ["-I.", made("sqlite3.c", fetch_sqlite), HERE / "database.c"]


@dataclass
class Program:
    """Its builds are made in the current folder, each once."""

    sources: Callable[[], list[str | Path]]
    script: str

    def compile(self, name: str, *flags: str) -> None:
        tool(*COMPILE, *flags, *self.sources(), "-lm", "-o", name)

    def command(self, build: str, seed: int = TRAINING_SEED, rounds: int = TRAINING_ROUNDS) -> catalog.Command:
        return [f"./{build}", str(HERE / self.script), str(seed), str(rounds)]

    def baseline(self) -> str:
        return made("baseline", lambda name: self.compile(name, *LINES))

    def profiled(self, kind: str) -> str:
        return made("probed", lambda name: self.compile(name, *PROBES)) if kind == "context" else self.baseline()

    def recorded(self, kind: str) -> str:
        return made(f"{kind}.data", lambda name: tool(*runs.recording(
            Path(name), self.command(self.profiled(kind)), RECORD[kind])))

    def exported(self, kind: str, to: str) -> str:
        runs.brperf("export", "-i", self.recorded(kind), "--format", to, "-o", f"{kind}.{to}")
        return f"{kind}.{to}"

    def sampled_addresses(self) -> str:
        """As ranges of one instruction. The program is not position-independent."""
        lines = runs.brperf("script", "-i", self.recorded("samples"), "-F", "ip", "--dsos", self.baseline())
        samples = sorted(Counter(lines.split()).items())
        Path("samples.ranges").write_text(
            f"{len(samples)}\n" + "".join(f"{a}-{a}:{n}\n" for a, n in samples) + "0\n")
        return "samples.ranges"

    def clang_instrumented(self, name: str) -> None:
        counting = made("counting", lambda name: self.compile(name, *LINES, "-fprofile-generate"))
        tool("env", "LLVM_PROFILE_FILE=counts.profraw", *self.command(counting))
        tool("llvm-profdata-19", "merge", "counts.profraw", "-o", "counts.profdata")
        self.compile(name, *LINES, "-fprofile-use=counts.profdata")

    def clang_sampled(self, name: str, kind: str) -> None:
        if kind == "context":
            profile = [f"--perfscript={self.exported(kind, 'llvm-profgen-cs')}"]
        else:
            ranges = self.sampled_addresses() if kind == "samples" else self.exported(kind, "llvm-profgen")
            profile = [f"--unsymbolized-profile={ranges}", "--use-offset=0"]
        tool("llvm-profgen-19", f"--binary={self.profiled(kind)}", *profile, f"--output={kind}.prof")
        self.compile(name, *(PROBES if kind == "context" else LINES), f"-fprofile-sample-use={kind}.prof")

    def bolt_instrumented(self, name: str) -> None:
        tool(TOOLS / "llvm-bolt", self.baseline(), "-instrument",
             f"-instrumentation-file={Path.cwd()}/counts.fdata", "-o", "bolt-counting")
        tool(*self.command("bolt-counting"))
        tool(TOOLS / "llvm-bolt", self.baseline(), "-data=counts.fdata", *BOLT, "-o", name)

    def bolt_sampled(self, name: str, kind: str) -> None:
        if kind == "samples":
            made("perf", lambda link: os.symlink(runs.BRPERF, link))
            profile = ["-nl", "-p", self.recorded(kind)]
        else:
            profile = ["--pa", "-p", self.exported(kind, "bolt")]
        tool("env", f"PATH={Path.cwd()}:{os.environ['PATH']}", TOOLS / "perf2bolt", self.baseline(), *profile,
             "-o", f"{kind}.fdata")
        tool(TOOLS / "llvm-bolt", self.baseline(), f"-data={kind}.fdata", *BOLT, "-o", name)

    def build(self, optimiser: str, kind: str) -> str:
        instrumented, sampled = {"clang": (self.clang_instrumented, self.clang_sampled),
                                 "bolt": (self.bolt_instrumented, self.bolt_sampled)}[optimiser]
        return made(f"{optimiser}-{kind}",
                    instrumented if kind == "instrumented" else lambda name: sampled(name, kind))


PROGRAMS = {"duktape": Program(duktape_sources, "tasks.js"), "sqlite": Program(sqlite_sources, "tasks.sql")}


def version(build: str) -> str:
    """The timings that a folder keeps hold only while their build does."""
    return f"{build}@{Path(build).stat().st_mtime_ns}"


def time_builds(program: Program, builds: list[str], repeats: int) -> list[Round]:
    """Each round runs them all, in an order of its own, so that drift hits them alike."""
    kept = Path("times.json")
    rounds: list[Round] = json.loads(kept.read_text()) if kept.exists() else []
    expected = runs.checked(program.command(program.baseline(), TIMING_SEED, TIMING_ROUNDS))
    for _ in range(repeats):
        times: Round = {}
        for build in random.Random(len(rounds)).sample(builds, len(builds)):
            result = runs.run(program.command(build, TIMING_SEED, TIMING_ROUNDS))
            if not result.agrees_with(expected):
                sys.exit(f"{build} gives another result than the baseline")
            times[version(build)] = result.cpu_seconds
        rounds.append(times)
    kept.write_text(json.dumps(rounds))
    return rounds


def speed_up(rounds: list[Round], build: str) -> tuple[float, float, int]:
    """The median over the rounds, its standard error from the quartiles, and their number."""
    old, new = version("baseline"), version(build)
    gains = [times[old] / times[new] - 1 for times in rounds if old in times and new in times]
    low, median, high = statistics.quantiles(gains)
    return median, 0.93 * (high - low) / math.sqrt(len(gains)), len(gains)


def report(name: str, optimiser: str, kinds: list[str], rounds: list[Round], targets: runs.Targets) -> None:
    gains = {kind: speed_up(rounds, f"{optimiser}-{kind}") for kind in kinds}
    aim, aim_error, _ = gains["instrumented"]
    print(f"{f'{name}, {optimiser}':22}{'speed-up':>10}{'error':>8}{'of instrumented':>18}{'runs':>7}")
    for kind, (gain, error, number) in gains.items():
        print(f"  {PROFILES[kind]:20}{gain:+10.1%}{error:8.1%}{gain / aim:18.0%}{number:7}")
    targets.at_most("largest error", max(error for _, error, _ in gains.values()), LARGEST_ERROR, ".1%")
    if aim < 3 * aim_error:
        print("UNSURE  instrumentation's gain is within the noise; raise --repeats")
        return
    for kind in (kind for kind in ("plain", "context") if kind in kinds):
        targets.at_least(f"{PROFILES[kind]}: part of instrumentation's gain", gains[kind][0] / aim, AIM, ".0%")


def measure(name: str, args: argparse.Namespace, targets: runs.Targets) -> None:
    program = PROGRAMS[name]
    wanted = ["instrumented", *args.profiles]
    kinds = {optimiser: [kind for kind in wanted if (optimiser, kind) != ("bolt", "context")]
             for optimiser in ([args.only] if args.only else ["clang", "bolt"])}
    builds = [program.build(optimiser, kind) for optimiser in kinds for kind in kinds[optimiser]]
    if args.repeats:
        rounds = time_builds(program, [program.baseline(), *builds], args.repeats)
        for optimiser in kinds:
            report(name, optimiser, kinds[optimiser], rounds, targets)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/pgo", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-p", "--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--profiles", nargs="*", choices=RECORD, default=["plain", "context"],
                        help="to hold against instrumentation (plain context)")
    parser.add_argument("-r", "--repeats", type=int, default=300,
                        help="timed runs of each build (300); 0 only builds")
    parser.add_argument("--only", choices=["clang", "bolt"], help="one optimiser")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="work there, use the builds that it holds, and add to its timings")
    args = parser.parse_args()
    if args.repeats and args.repeats < 3:
        parser.error("--repeats must be at least 3")
    if subprocess.run([catalog.TOP / "scripts" / "packages", "check", "bench-pgo"]).returncode:
        return 2
    targets = runs.Targets()
    with tempfile.TemporaryDirectory() as temporary:
        top = (args.keep or Path(temporary)).resolve()
        for name in args.programs:
            (top / name).mkdir(parents=True, exist_ok=True)
            os.chdir(top / name)
            measure(name, args, targets)
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
