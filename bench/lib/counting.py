# SPDX-License-Identifier: GPL-2.0-or-later
"""brperf stat in translated code, beside callgrind and cachegrind. The parts, all by default:

  counts  stat's instructions against callgrind's, and whether all its counts repeat
  speed   the wall time of each tool, as a multiple of the native time

The C library picks its code by CPUID, which valgrind fakes, so totals differ there. 'counts'
therefore takes the libraries' instructions off both: callgrind's by its own files, and stat's by
a recording of record --exact. callgrind counts a rep instruction once for each element, so its
string instructions are replaced by ours. Neither valgrind tool simulates caches or branches.
The status is 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import callgrind
import catalog
import runs

PARTS = ["counts", "speed"]
DETERMINISTIC = ["gzip", "bzip2", "xz", "mawk"]
TIMED = ["gzip", "xz", "zstd", "sort", "sqlite3", "python3", "perl", "cc1plus", "vectors"]
EVENTS = "instructions,branches,branch-misses,mem-loads,mem-stores"
REPEATS = 3


def under_stat(command: catalog.Command, output: Path) -> catalog.Command:
    return [runs.BRPERF, "stat", "--engine", "soft", "-x,", "-e", EVENTS, "-o", str(output), *command]


def stat_counts(command: catalog.Command, output: Path) -> tuple[int, ...]:
    runs.checked(under_stat(command, output))
    return tuple(int(line.split(",")[0]) for line in output.read_text().splitlines()[2:])


def compare_own_code(command: catalog.Command, total: int, folder: Path) -> tuple[int, int]:
    """The instructions outside the C library and the loader: stat's, and callgrind's."""
    data = folder / "exact.data"
    runs.checked(["setarch", "-R", *runs.recording(data, command, ["--exact"])])
    rows = runs.blocks(data, "basic")
    theirs = {os.path.realpath(path): counts
              for path, counts in callgrind.count(command, folder / "callgrind.out").items()
              if not callgrind.UNLIKE_UNDER_VALGRIND.match(path)}
    texts = {path: callgrind.text_addresses(path) for path in theirs}
    truth = sum(theirs[path][address] for path, text in texts.items() for address in text.comparable)
    for row in rows:
        start, end, path = int(row["start"], 16), int(row["end"], 16), os.path.realpath(row["dso_path"])
        if path in texts and texts[path].holds(start):
            truth += int(row["count"]) * texts[path].string_instructions(start, end)
        else:
            total -= int(row["executed_instructions"] or 0)
    return total, truth


def counts(args: argparse.Namespace, targets: runs.Targets) -> None:
    worst, varied = 0.0, 0
    print(f"{'program':10}{'all instructions':>18}{'own code':>16}{'callgrind':>16}{'apart':>10}{'repeats':>9}")
    for name, command in runs.installed(args.programs or DETERMINISTIC, args.seconds / 10):
        seen = {stat_counts(command, args.folder / "counts") for _ in range(REPEATS)}
        total = min(seen)[0]
        ours, truth = compare_own_code(command, total, args.folder)
        print(f"{name:10}{total:18,}{ours:16,}{truth:16,}{ours / truth - 1:10.5%}"
              f"{'yes' if len(seen) == 1 else 'no':>9}")
        worst, varied = max(worst, abs(ours / truth - 1)), varied + (len(seen) > 1)
    targets.at_most("largest difference from callgrind", worst, 0.001, ".5%")
    targets.at_most("programs whose counts vary", varied, 0, "d")


def speed(args: argparse.Namespace, targets: runs.Targets) -> None:
    valgrind, output = catalog.tool("valgrind"), args.folder / "out"
    gains: dict[str, dict[str, float]] = {"callgrind": {}, "cachegrind": {}}
    print(f"{'program':10}{'native':>9}{'stat':>8}{'callgrind':>11}{'cachegrind':>12}")
    for name, command in runs.installed(args.programs or TIMED, args.seconds):
        native, ours = runs.checked(command), runs.checked(under_stat(command, output))
        if not ours.agrees_with(native):
            sys.exit(f"{name}: stat changed its output:\n{ours.errors}")
        times = {tool: runs.checked([valgrind, f"--tool={tool}", f"--{tool}-out-file={output}",
                                     "--cache-sim=no", "--branch-sim=no", *command]).seconds
                 for tool in gains}
        for tool, seconds in times.items():
            gains[tool][name] = seconds / ours.seconds
        print(f"{name:10}{native.seconds:7.2f} s{ours.seconds / native.seconds:7.1f}×"
              f"{times['callgrind'] / native.seconds:10.1f}×{times['cachegrind'] / native.seconds:11.1f}×")
    print(f"stat is {statistics.geometric_mean(gains['cachegrind'].values()):.1f} times as fast as cachegrind")
    targets.at_least("times as fast as callgrind", statistics.geometric_mean(gains["callgrind"].values()),
                     5, ".1f")
    if "vectors" in gains["callgrind"] and "avx512vl" in Path("/proc/cpuinfo").read_text():
        targets.at_least("the same with AVX-512 code", gains["callgrind"]["vectors"], 5, ".1f")


def main() -> int:
    arguments = runs.parser(__doc__, seconds=1)
    arguments.prog = "bench/stat"
    arguments.add_argument("parts", nargs="*", metavar="PART")
    args = arguments.parse_args()
    runs.check_names(arguments, args.parts, PARTS)
    runs.check_names(arguments, args.programs, list(catalog.PROGRAMS))
    targets = runs.Targets()
    with tempfile.TemporaryDirectory() as folder:
        args.folder = Path(folder)
        for part in args.parts or PARTS:
            {"counts": counts, "speed": speed}[part](args, targets)
    return int(targets.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
