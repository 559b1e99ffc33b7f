# SPDX-License-Identifier: GPL-2.0-or-later
"""What a default software recording costs. The parts, all by default:

  time    wall time against native, from brperf's start to its exit, and entries per CPU-second.
          A command may take 0.4 s and 5% more, but at most 30% and 30 ms; an attached server 5%.
          A figure is the median over pairs of runs. Where we may make cgroups, the two runs of a
          pair take turns of 0.1 s, so that the machine's changes of speed fall on both alike.
  memory  the recorder's peak on g++, and its growth over a long recording (--long 600 in full)

The status is 1 if a target is missed.
"""

import argparse
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

import catalog
import everyday
import runs
import turns

PARTS = ["time", "memory"]
ATTACHED = ["redis"]
GROWTH_ALLOWED = 2.0  # MB: the noise of the allocator, and code that is first met late


def pair_of_runs(name: str, runner: everyday.Runner, recorder: catalog.Command, native_first: bool,
                 args: argparse.Namespace) -> list[runs.Run]:
    """The native one, then the recorded."""
    step = 1 if native_first else -1
    if args.in_turns and name in catalog.PROGRAMS:
        command = catalog.command(name, args.seconds)
        return turns.run([command, [*recorder, "--", *command]][::step])[::step]
    return [runner(how) for how in [None, recorder][::step]][::step]


def pairs(name: str, runner: everyday.Runner, data: Path,
          args: argparse.Namespace) -> tuple[float, list[float], float]:
    """The native time, each pair's ratio, and the entries per native CPU-second."""
    times, ratios, rates = [], [], []
    for pair in range(args.pairs):
        native, recorded = pair_of_runs(name, runner, runs.recorder(data, args.record), pair % 2 == 1, args)
        if native.status or not recorded.agrees_with(native):
            sys.exit(f"the runs failed or differ:\n{native.errors}{recorded.errors}")
        if args.verbose:
            print(recorded.errors.splitlines()[-1])
        times.append(native.seconds)
        ratios.append(recorded.seconds / native.seconds)
        rates.append(runs.branch_entries(data) / native.cpu_seconds)
    return statistics.median(times), ratios, statistics.median(rates)


def allowed_ratio(name: str, native: float) -> float:
    return 1.05 if name in ATTACHED else min(1.05 + 0.4 / native, 1.30 + 0.03 / native)


def time_part(parser: argparse.ArgumentParser, args: argparse.Namespace, data: Path,
              targets: runs.Targets) -> None:
    used = []
    print("The runs of a pair", "take turns." if args.in_turns else "follow each other.")
    print(f"{'program':18}{'native':>8}{'ratio':>8}{'range':>14}{'allowed':>9}{'entries/CPU-s':>16}")
    for name, runner in everyday.chosen(parser, args):
        native, ratios, rate = pairs(name, runner, data, args)
        ratio, allowed = statistics.median(ratios), allowed_ratio(name, native)
        print(f"{name:18}{native:6.2f} s{ratio:8.3f}{min(ratios):9.2f}-{max(ratios):.2f}{allowed:9.3f}{rate:16,.0f}")
        used.append((ratio - 1) / (allowed - 1))
    if used:
        targets.at_most("share of the allowed cost, worst program", max(used), 1, ".0%")


def watch_memory(recording: catalog.Command, field: str) -> list[float]:
    """In MB, of the recorder alone: what wait() reports would be the larger of it and its child."""
    recorder, sizes = runs.Started(recording), []
    while recorder.running():
        sizes.append(recorder.status_field(field) * 1024 / catalog.MB)
        time.sleep(0.02)
    result = recorder.finish()
    if result.status:
        sys.exit(result.errors)
    return sizes


def growth(sizes: list[float]) -> tuple[float, float]:
    """The peaks of the second and the fourth fifth: the first is warm-up, the last the write-out."""
    fifth = len(sizes) // 5
    return max(sizes[fifth:2 * fifth]), max(sizes[3 * fifth:4 * fifth])


def memory_part(args: argparse.Namespace, data: Path, targets: runs.Targets) -> None:
    compiler = catalog.command("g++", max(args.seconds, 8))
    peak = max(watch_memory(runs.recording(data, compiler, args.record), "VmHWM"))
    targets.at_most("peak memory on g++, MB", peak, 200, ".0f")

    short = shlex.join(catalog.command("gzip", 0.1))
    again = f"SECONDS=0; while ((SECONDS < {args.long})); do {short} >/dev/null; done"
    endless = shlex.join(catalog.command("python3", 10 * args.long))
    cut_short = f"timeout --foreground {args.long} {endless}; (($? == 124))"
    for what, script in (("one process", cut_short), ("many processes", again)):
        sizes = watch_memory(runs.recording(data, ["bash", "-c", script], args.record), "VmRSS")
        early, late = growth(sizes)
        targets.at_most(f"growth with {what} ({early:.1f} MB early, {late:.1f} late, {max(sizes):.1f} at most), MB",
                        late - early, GROWTH_ALLOWED, ".1f")


def main() -> int:
    parser = runs.parser(__doc__, seconds=3.5)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("-n", "--pairs", type=int, default=3, help="for each program (default: 3)")
    turns.add_option(parser)
    runs.add_busy_option(parser)
    parser.add_argument("--long", type=int, default=20, metavar="SECONDS",
                        help="the length of a long recording (default: 20)")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the recorder's closing lines")
    args = parser.parse_args()
    runs.check_names(parser, args.parts, PARTS)
    targets = runs.Targets()
    with tempfile.TemporaryDirectory() as folder, runs.busy_cpus(args.busy):
        data = Path(folder) / "perf.data"
        if "time" in (args.parts or PARTS):
            time_part(parser, args, data, targets)
        if "memory" in (args.parts or PARTS):
            memory_part(args, data, targets)
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
