# SPDX-License-Identifier: GPL-2.0-or-later
"""Takes the Duktape JavaScript engine through clang's PGO and through BOLT, each with a profile from
instrumentation, from brperf's software recorder, and from plain samples without stacks.

The timed runs use other data than the training run. The status is 1 if a target is missed.
"""

import argparse
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import catalog
import runs

HERE = catalog.TOP / "bench" / "pgo.d"
ENGINE = Path("/usr/share/duktape")
TOOLS = catalog.LLVM
COMPILE = ["clang-19", "-O2", "-w", "-no-pie", "-gline-tables-only", "-fdebug-info-for-profiling",
           "-Wl,--emit-relocs", f"-I{ENGINE}", str(ENGINE / "duktape.c"), str(HERE / "shell.c"), "-lm"]
PROFILES = {"instrumented": "instrumented", "stacks": "stacks", "exact": "--exact", "plain": "no stacks"}
BOLT = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]
TRAINING_SEED, TIMING_SEED = 1, 20251
TRAINING_ROUNDS, TIMING_ROUNDS = 400, 4  # short runs side by side meet the same noise
AIM = 0.9


def tool(*command: str | Path) -> None:
    runs.checked([str(word) for word in command])


def workload(program: str, seed: int, rounds: int) -> catalog.Command:
    return [f"./{program}", str(HERE / "tasks.js"), str(seed), str(rounds)]


def training(program: str) -> catalog.Command:
    return workload(program, TRAINING_SEED, TRAINING_ROUNDS)


def made(name: str, make: Callable[[str], object]) -> str:
    if not Path(name).exists():
        print(f"making {name}", file=sys.stderr)
        make(name)
    return name


def baseline() -> str:
    return made("baseline", lambda name: tool(*COMPILE, "-o", name))


def recorded(kind: str) -> str:
    options = {"stacks": ["-b"], "exact": ["--exact"], "plain": ["-e", "cpu-clock:u"]}[kind]
    return made(f"{kind}.data", lambda name: tool(runs.BRPERF, "record", "-N", "-o", name, *options,
                                                  "--", *training(baseline())))


def plain_samples() -> list[tuple[str, int]]:
    """Addresses in the program, which is not position-independent, and their samples."""
    lines = runs.brperf("script", "-i", recorded("plain"), "-F", "ip", "--dsos", baseline())
    return sorted(Counter(lines.split()).items())


def clang_instrumented(name: str) -> None:
    tool(*COMPILE, "-fprofile-generate", "-o", "counting")
    tool("env", "LLVM_PROFILE_FILE=counts.profraw", *training("counting"))
    tool("llvm-profdata-19", "merge", "counts.profraw", "-o", "counts.profdata")
    tool(*COMPILE, "-fprofile-use=counts.profdata", "-o", name)


def clang_sampled(name: str, kind: str) -> None:
    ranges = Path(f"{kind}.ranges")
    if kind == "plain":
        samples = plain_samples()
        ranges.write_text(f"{len(samples)}\n" + "".join(f"{a}-{a}:{n}\n" for a, n in samples) + "0\n")
    else:
        runs.brperf("export", "-i", recorded(kind), "--format", "llvm-profgen", "-o", ranges)
    tool("llvm-profgen-19", f"--binary={baseline()}", f"--unsymbolized-profile={ranges}",
         "--use-offset=0", f"--output={kind}.prof")
    tool(*COMPILE, f"-fprofile-sample-use={kind}.prof", "-o", name)


def bolt_instrumented(name: str) -> None:
    tool(TOOLS / "llvm-bolt", baseline(), "-instrument",
         f"-instrumentation-file={Path.cwd()}/counts.fdata", "-o", "bolt-counting")
    tool(*training("bolt-counting"))
    tool(TOOLS / "llvm-bolt", baseline(), "-data=counts.fdata", *BOLT, "-o", name)


def bolt_sampled(name: str, kind: str) -> None:
    if kind == "plain":
        made("perf", lambda link: os.symlink(runs.BRPERF, link))
        profile = ["-nl", "-p", recorded(kind)]
    else:
        runs.brperf("export", "-i", recorded(kind), "--format", "bolt", "-o", f"{kind}.bolt")
        profile = ["--pa", "-p", f"{kind}.bolt"]
    tool("env", f"PATH={Path.cwd()}:{os.environ['PATH']}", TOOLS / "perf2bolt", baseline(), *profile,
         "-o", f"{kind}.fdata")
    tool(TOOLS / "llvm-bolt", baseline(), f"-data={kind}.fdata", *BOLT, "-o", name)


def build(optimiser: str, kind: str) -> str:
    instrumented, sampled = {"clang": (clang_instrumented, clang_sampled),
                             "bolt": (bolt_instrumented, bolt_sampled)}[optimiser]
    return made(f"{optimiser}-{kind}",
                instrumented if kind == "instrumented" else lambda name: sampled(name, kind))


def cpu_seconds(program: str, expected: runs.Run) -> float:
    result = runs.run(workload(program, TIMING_SEED, TIMING_ROUNDS))
    if not result.agrees_with(expected):
        sys.exit(f"{program} gives another result than the baseline")
    return result.cpu_seconds


def time_all(programs: list[str], repeats: int) -> dict[str, list[float]]:
    """Each repeat runs them all, in an order of its own, so that drift hits them alike."""
    expected = runs.checked(workload(baseline(), TIMING_SEED, TIMING_ROUNDS))
    times: dict[str, list[float]] = {program: [] for program in programs}
    for repeat in range(repeats):
        for program in random.Random(repeat).sample(programs, len(programs)):
            times[program].append(cpu_seconds(program, expected))
    return times


def speed_up(before: list[float], after: list[float]) -> tuple[float, float]:
    """The median over the repeats, and its standard error, from the quartiles."""
    low, median, high = statistics.quantiles([old / new - 1 for old, new in zip(before, after)])
    return median, 0.93 * (high - low) / math.sqrt(len(before))


def measure(args: argparse.Namespace) -> int:
    kinds = ["instrumented", "stacks", *["exact"] * args.exact, "plain"]
    programs = [build(optimiser, kind) for optimiser in args.optimisers for kind in kinds]
    times = time_all([baseline(), *programs], args.repeats)
    targets = runs.Targets()
    for optimiser in args.optimisers:
        gains = {kind: speed_up(times["baseline"], times[f"{optimiser}-{kind}"]) for kind in kinds}
        print(f"{optimiser + ', profile':22}{'speed-up':>10}{'error':>8}{'of instrumented':>18}")
        for kind, (gain, error) in gains.items():
            print(f"  {PROFILES[kind]:20}{gain:+10.1%}{error:8.1%}{gain / gains['instrumented'][0]:18.0%}")
        if gains["instrumented"][0] < 3 * gains["instrumented"][1]:
            print(f"UNSURE  {optimiser}: instrumentation's gain is within the noise; raise --repeats")
        else:
            targets.at_least(f"{optimiser}: part of instrumentation's gain",
                             gains["stacks"][0] / gains["instrumented"][0], AIM, ".0%")
    return 1 if targets.missed else 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/pgo", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-r", "--repeats", type=int, default=80, help="timed runs of each build (80)")
    parser.add_argument("--only", choices=["clang", "bolt"], help="one optimiser")
    parser.add_argument("--exact", action="store_true", help="also try the profile of record --exact")
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="work there, and use the builds and recordings that it holds")
    args = parser.parse_args()
    if args.repeats < 3:
        parser.error("--repeats must be at least 3")
    args.optimisers = [args.only] if args.only else ["clang", "bolt"]
    if subprocess.run([catalog.TOP / "scripts" / "packages", "check", "bench-pgo"]).returncode:
        return 2
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        return measure(args)


if __name__ == "__main__":
    sys.exit(main())
