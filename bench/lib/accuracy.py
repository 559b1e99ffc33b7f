# SPDX-License-Identifier: GPL-2.0-or-later
"""How near the software recorder comes to the truth. The parts, all by default:

  loops      the cycles of loops of known cost, in five runs of 1.5 s and under --exact
  counts     the counts of --exact against callgrind's, instruction by instruction
  real       on real programs: one default run against --exact, and the cost of that
  functions  the share of each function against perf's, in a usual run and in one of 0.1 s

Where we may make cgroups, the runs of a program take turns of 0.1 s, so that the machine's changes
of speed fall on all alike. The status is 1 if a target is missed.
"""

import argparse
import bisect
import itertools
import math
import os
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import callgrind
import catalog
import runs
import turns

PARTS = ["loops", "counts", "real", "functions"]
USUAL = ["gzip", "xz", "zstd", "sqlite3", "python3", "cc1plus"]
FURTHER = ["three-loops", "png", "perl", "jq", "mawk"]
HELD_OUT = ["lz4", "brotli", "gawk", "sed", "factor"]
BY_FUNCTION = ["cc1plus"]  # half of its time is in blocks with two timer samples or fewer
DETERMINISTIC = ["gzip", "bzip2", "xz", "mawk"]
HOT_SHARE = 0.01
LOOP_RUNS, LOOP_SECONDS = 5, 1.5
NOTABLE_FUNCTION = 0.02
BRIEF_SECONDS = 0.1


def record_both(name: str, command: catalog.Command, args: argparse.Namespace) -> tuple[Path, Path, float]:
    """One default run, an exact one, and the latter's time as a multiple of the native time."""
    one, exact = args.folder / f"{name}.data", args.folder / f"{name}-exact.data"
    commands = [command, runs.recording(one, command, args.record), runs.recording(exact, command, ["--exact"])]
    native, default, twice = turns.run(commands) if args.in_turns else map(runs.run, commands)
    if native.status:
        sys.exit(f"{name} fails without the recorder:\n{native.errors}")
    if not default.agrees_with(native) or not twice.agrees_with(native):
        sys.exit(f"{name}: recording failed, or changed its output:\n{default.errors}{twice.errors}")
    if args.verbose:
        print(f"{name}: {native.seconds:.2f} s natively\n{default.errors}{twice.errors}", end="")
    return one, exact, twice.seconds / native.seconds


def loop_cycles(data: Path, symbol: str) -> float:
    rows = [row for row in runs.blocks(data, "range") if row["symbol"] == symbol]
    return float(max(rows, key=lambda row: float(row["count"]))["avg_cycles"] or 0) if rows else 0


def loops(args: argparse.Namespace, targets: runs.Targets) -> None:
    command = catalog.command("known-cost", LOOP_SECONDS)
    files = [args.folder / f"known-cost-{run}.data" for run in range(LOOP_RUNS + 1)]
    for data in files:
        runs.checked(runs.recording(data, command, ["--exact"] if data == files[-1] else args.record))
    source = (catalog.SOURCES / "known-cost.c").read_text()
    worst_one = worst_exact = 0.0
    print(f"{'loop':16}{'cycles':>8}{'error of each run':>{8 * LOOP_RUNS}}{'--exact':>8}")
    for kind, cost in re.findall(r"^([A-Z]+)\((\d+)\)$", source, re.M):
        symbol = f"{kind.lower()}_{cost}"
        errors = [loop_cycles(data, symbol) / int(cost) - 1 for data in files]
        print(f"{symbol:16}{cost:>8}" + "".join(f"{error:+8.1%}" for error in errors))
        worst_one, worst_exact = max(worst_one, *(abs(error) for error in errors[:-1])), max(worst_exact, abs(errors[-1]))
    targets.at_most("largest error of one run", worst_one, 0.05, ".1%")
    targets.at_most("largest error of --exact", worst_exact, 0.05, ".1%")


def instruction_counts(rows: list[dict[str, str]], addresses: list[int]) -> list[int]:
    counts = [0] * len(addresses)
    for row in rows:
        for i in range(bisect.bisect_left(addresses, int(row["start"], 16)),
                       bisect.bisect_right(addresses, int(row["end"], 16))):
            counts[i] += round(float(row["count"]))
    return counts


def counts(args: argparse.Namespace, targets: runs.Targets) -> None:
    wrong = compared = 0
    print(f"{'program':10}{'file':28}{'instructions':>14}{'executions':>16}{'differ':>8}")
    for name, command in runs.installed(args.programs or DETERMINISTIC, args.seconds / 30):
        data = args.folder / f"{name}-counts.data"
        runs.checked(runs.recording(data, command, ["--exact"]))
        rows = runs.blocks(data, "basic")
        for path, truth in callgrind.count(command, args.folder / f"{name}.callgrind").items():
            if callgrind.UNLIKE_UNDER_VALGRIND.match(path):
                continue
            addresses = callgrind.text_addresses(path).comparable
            ours = instruction_counts([row for row in rows if Path(row["dso"]).name == Path(path).name], addresses)
            differing = [(a, n) for a, n in zip(addresses, ours) if n != truth[a]]
            print(f"{name:10}{Path(path).name:28}{len(truth):14,}{truth.total():16,}{len(differing):8,}")
            for address, count in differing[:5 * args.verbose]:
                print(f"    {address:#x}: {count}, callgrind {truth[address]}")
            wrong, compared = wrong + len(differing), compared + len(truth)
    if compared:
        targets.at_most("instructions whose counts differ", wrong, 0, "d")


Row = dict[str, str]


def number(row: Row, column: str) -> float:
    return float(row.get(column) or 0)


@dataclass
class Block:
    exact: Row
    one: Row  # empty if one run has not seen it
    share: float  # of all cycles, by --exact

    def error(self, column: str) -> float:
        return abs(number(self.one, column) / number(self.exact, column) - 1)

    def is_covered(self) -> bool:
        cycles = number(self.one, "avg_cycles")
        return abs(number(self.exact, "avg_cycles") - cycles) <= 2 * number(self.one, "uncertainty") * cycles


def paired_blocks(one: Path, exact: Path, kind: str) -> list[Block]:
    def key(row: Row) -> tuple[str, ...]:
        return row["dso"], row["end"], "" if kind == "branch" else row["start"]

    estimates = {key(row): row for row in runs.blocks(one, kind) if number(row, "count")}
    rows = [row for row in runs.blocks(exact, kind) if number(row, "avg_cycles")]
    total = sum(number(row, "run_cycles") for row in rows)
    return [Block(row, estimates.get(key(row), {}), number(row, "run_cycles") / total) for row in rows]


def weighted_median(pairs: list[tuple[float, float]]) -> float:
    """Of values, each with its weight."""
    pairs = sorted(pairs)
    weights = list(itertools.accumulate(weight for _, weight in pairs))
    return pairs[bisect.bisect_left(weights, weights[-1] / 2)][0]


def executions_error(blocks: list[Block], by_function: bool) -> float:
    groups: dict[object, list[Block]] = {}
    for block in blocks:
        groups.setdefault((block.exact["dso"], block.exact["symbol"]) if by_function else id(block), []).append(block)
    return weighted_median([(abs(sum(number(block.one, "executions") for block in group) /
                                 sum(number(block.exact, "executions") for block in group) - 1),
                             sum(block.share for block in group)) for group in groups.values()])


def total_branches(data: Path) -> int:
    lines = runs.brperf("script", "-i", data, "-F", "period,event").splitlines()
    return sum(int(line.split()[0]) for line in lines if "branch-instructions" in line)


def print_worst(blocks: list[Block], how_many: int) -> None:
    for block in sorted(blocks, key=lambda block: -block.share * min(block.error("avg_cycles"), 1))[:how_many]:
        row = block.exact
        print(f"    {block.share:6.2%} of the time, {number(row, 'avg_cycles'):7.1f} cycles,"
              f" one run {number(block.one, 'avg_cycles'):7.1f} +-{number(block.one, 'uncertainty'):4.0%}"
              f"  {Path(row['dso']).name} {row['start']}-{row['end']} {row['symbol'][:50]}")


def chosen(args: argparse.Namespace) -> list[str]:
    return list(args.programs or (HELD_OUT if args.held_out else USUAL + FURTHER))


def real(args: argparse.Namespace, targets: runs.Targets) -> None:
    figures, overlaps = [], []
    print(f"{'':12}{'--exact':>8}{'error of':>24}{'':>10}{'truth within':>14}{'edge':>9}\n"
          f"{'program':12}{'time':>8}{'branches':>12}{'executions':>12}{'cycles':>10}{'2 errors':>14}{'overlap':>9}")
    for name, command in runs.installed(chosen(args), args.seconds):
        one, exact, slowdown = record_both(name, command, args)
        found = re.search(r"edge overlap: ([\d.]+)%", runs.brperf("diff", "--overlap", exact, one))
        overlap = float(found[1]) / 100 if found else math.nan
        blocks = paired_blocks(one, exact, args.blocks)
        total = total_branches(one) / total_branches(exact) - 1
        executions = executions_error(blocks, name in BY_FUNCTION)
        cycles = statistics.median([block.error("avg_cycles") for block in blocks if block.share >= HOT_SHARE]
                                   or [math.nan])
        covered = statistics.fmean([block.is_covered() for block in blocks if number(block.one, "confident")]
                                   or [math.nan])
        print(f"{name:12}{slowdown:7.2f}x{total:+12.1%}{executions:12.1%}{cycles:10.1%}{covered:14.0%}{overlap:9.1%}"
              .replace("nan%", "   -"))
        print_worst(blocks, 10 * args.verbose)
        figures.append((slowdown, abs(total), executions, cycles, covered))
        overlaps += [overlap] * (name in USUAL)
    if not figures:
        return
    slowdowns, totals, all_executions, all_cycles, all_covered = (
        [value for value in column if not math.isnan(value)] or [math.nan] for column in zip(*figures))
    targets.at_most("time of --exact, geometric mean", statistics.geometric_mean(slowdowns), 4, ".2f")
    targets.at_most("total of branches, worst program", max(totals), 0.05, ".1%")
    targets.at_most("time-weighted median error of executions, worst program", max(all_executions), 0.08, ".1%")
    targets.at_most("median error of cycles in blocks with 1% of the time, worst program", max(all_cycles), 0.12, ".1%")
    targets.at_least("blocks without a '?' whose error is honest, worst program", min(all_covered), 0.85, ".0%")
    if len(overlaps) == len(USUAL) and args.seconds >= 6:
        targets.at_least("edge overlap, mean of the first six", statistics.fmean(overlaps), 0.95, ".1%")


def function_shares(data: Path) -> dict[str, float]:
    """brperf names the functions in perf's file too, as perf has no names for stripped code."""
    shares: dict[str, float] = {}
    for line in runs.brperf("report", "-i", data, "--stdio", "-q", "-v", "--no-children", "-g", "none",
                            "--sort", "sym", "-t", "\t").splitlines():
        if found := re.match(r" *([\d.]+)%.*\[\.\] (.*\S)", line):
            shares[found[2]] = shares.get(found[2], 0) + float(found[1]) / 100
    return shares


def largest_share_error(name: str, command: catalog.Command, args: argparse.Namespace) -> float:
    """A function that is missing counts as wrong by all of the time."""
    ours, perfs = args.folder / f"{name}-shares.data", args.folder / f"{name}-perf.data"
    perf = [catalog.tool(args.perf), "record", "-q", "-N", "-e", "cpu-clock:u", "-o", str(perfs), "--", *command]
    for recording in (runs.recording(ours, command, args.record), perf):
        runs.checked(recording)
    found, truth = function_shares(ours), function_shares(perfs)
    return max((abs(found[symbol] - share) if symbol in found else 1
                for symbol, share in truth.items() if share >= NOTABLE_FUNCTION), default=0)


def functions(args: argparse.Namespace, targets: runs.Targets) -> None:
    figures = []
    print(f"{'program':12}{'largest error of a share':>26}{'in a brief run':>16}")
    for name, command in runs.installed(chosen(args), args.seconds):
        figures.append((largest_share_error(name, command, args),
                        largest_share_error(name, catalog.command(name, BRIEF_SECONDS), args)))
        print(f"{name:12}{figures[-1][0]:26.1%}{figures[-1][1]:16.1%}")
    if figures:
        targets.at_most("error of a share, worst program", max(usual for usual, _ in figures), 0.03, ".1%")
        targets.at_most("the same in a brief run", max(brief for _, brief in figures), 0.06, ".1%")


def main() -> int:
    parser = runs.parser(__doc__, seconds=3)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--held-out", action="store_true",
                        help=f"take {', '.join(HELD_OUT)}, which are kept out of all tuning")
    parser.add_argument("--blocks", choices=["branch", "range", "basic"], default="branch",
                        help="the blocks whose cycles are compared (default: branch)")
    turns.add_option(parser)
    runs.add_busy_option(parser)
    parser.add_argument("--perf", default=os.environ.get("REFERENCE_PERF", "perf"), metavar="PATH")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the recordings there")
    parser.add_argument("-v", "--verbose", action="count", default=0, help="show the worst blocks")
    args = parser.parse_args()
    runs.check_names(parser, args.parts, PARTS)
    runs.check_names(parser, args.programs, list(catalog.PROGRAMS))
    targets = runs.Targets()
    with tempfile.TemporaryDirectory() as folder, runs.busy_cpus(args.busy):
        args.folder = args.keep or Path(folder)
        args.folder.mkdir(parents=True, exist_ok=True)
        for part in (loops, counts, real, functions):
            if part.__name__ in (args.parts or PARTS):
                try:
                    part(args, targets)
                except catalog.Missing as missing:
                    print(f"{part.__name__}: left out, {missing}")
                print()
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
