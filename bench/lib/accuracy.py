# SPDX-License-Identifier: GPL-2.0-or-later
"""How near the software recorder comes to the truth. The parts, all by default:

  loops   the cycles of loops of known cost, from one run and from --exact
  counts  the counts of --exact against callgrind's, instruction by instruction
  real    on real programs: the cost of --exact, and one default run against it

Where we may make cgroups, the runs of a program take turns of 0.1 s, so that the machine's changes
of speed fall on all alike. The status is 1 if a target is missed.
"""

import argparse
import bisect
import contextlib
import itertools
import math
import re
import sqlite3
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import callgrind
import catalog
import runs
import turns

PARTS = ["loops", "counts", "real"]
USUAL = ["gzip", "xz", "zstd", "sqlite3", "python3", "cc1plus"]
HELD_OUT = ["perl", "jq", "mawk"]
DETERMINISTIC = ["gzip", "bzip2", "xz", "mawk"]
HOT_BLOCKS, HOT_SHARE = 100, 0.001
FEWEST_INDIRECT_CALLS = 0.0001  # of the taken branches, for their overlap to count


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
    one, exact, _ = record_both("known-cost", catalog.command("known-cost", args.seconds), args)
    source = (catalog.SOURCES / "known-cost.c").read_text()
    worst_one = worst_exact = 0.0
    print(f"{'loop':16}{'cycles':>8}{'one run':>18}{'--exact':>18}")
    for kind, cost in re.findall(r"^([A-Z]+)\((\d+)\)$", source, re.M):
        symbol = f"{kind.lower()}_{cost}"
        found = [loop_cycles(data, symbol) for data in (one, exact)]
        errors = [cycles / int(cost) - 1 for cycles in found]
        print(f"{symbol:16}{cost:>8}" + "".join(f"{c:10.2f}{e:+8.1%}" for c, e in zip(found, errors)))
        worst_one, worst_exact = max(worst_one, abs(errors[0])), max(worst_exact, abs(errors[1]))
    targets.at_most("largest error of one run", worst_one, 0.15, ".1%")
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


@dataclass
class Block:
    row: dict[str, str]
    share: float  # of all cycles, by --exact
    exact: float  # average cycles
    estimate: float  # 0 if one run gives none

    @property
    def error(self) -> float:
        return abs(self.estimate / self.exact - 1)


def timed_blocks(one: Path, exact: Path, kind: str) -> list[Block]:
    """Those of --exact, the dearest first."""
    def key(row: dict[str, str]) -> tuple[str, ...]:
        return row["dso"], row["end"], "" if kind == "branch" else row["start"]

    estimates = {key(row): float(row["avg_cycles"] or 0) for row in runs.blocks(one, kind)}
    rows = [row for row in runs.blocks(exact, kind) if float(row["avg_cycles"] or 0)]
    total = sum(float(row["cycles"]) for row in rows)
    found = [Block(row, float(row["cycles"]) / total, float(row["avg_cycles"]), estimates.get(key(row), 0))
             for row in rows]
    return sorted(found, key=lambda block: -block.share)


def median_error(blocks: list[Block]) -> float:
    ranked = sorted(blocks, key=lambda block: block.error)
    shares = list(itertools.accumulate(block.share for block in ranked))
    return ranked[bisect.bisect_left(shares, 0.5)].error


def pairs_in_order(blocks: list[Block]) -> float:
    """Of the hot blocks whose costs are 2x or more apart. A block without an estimate is wrong."""
    hot = [block for block in blocks[:HOT_BLOCKS] if block.share >= HOT_SHARE]
    right = [a.estimate > b.estimate > 0 for a, b in itertools.permutations(hot, 2) if a.exact >= 2 * b.exact]
    return statistics.mean(right) if right else math.nan


def overlap(report: str, kind: str) -> float:
    found = re.search(rf"^\W*{kind}[^\d\n]*([\d.]+)%", report, re.M | re.I)
    return float(found[1]) / 100 if found else math.nan


def makes_indirect_calls(exact: Path) -> bool:
    database = exact.with_suffix(".db")
    runs.brperf("export", "-i", exact, "-o", database)
    with contextlib.closing(sqlite3.connect(database)) as connection:
        share = connection.execute("SELECT 1.0 * sum(count * (kind = 'indirect_call')) / sum(count) FROM edges")
        return bool(share.fetchone()[0] >= FEWEST_INDIRECT_CALLS)


def print_worst(blocks: list[Block], number: int) -> None:
    for block in sorted(blocks, key=lambda block: -block.share * min(block.error, 1))[:number]:
        row = block.row
        print(f"    {block.share:6.2%} of the time, {block.exact:7.1f} cycles, one run {block.estimate:7.1f}"
              f"  {Path(row['dso']).name} {row['start']}-{row['end']} {row['symbol'][:50]}")


def real(args: argparse.Namespace, targets: runs.Targets) -> None:
    figures = []
    print(f"{'':10}{'--exact':>9}{'overlap of':>30}{'median':>14}{'pairs':>10}\n"
          f"{'program':10}{'time':>9}{'edges':>10}{'blocks':>10}{'ind. calls':>12}{'error':>12}{'in order':>10}")
    for name, command in runs.installed(args.programs or (HELD_OUT if args.held_out else USUAL), args.seconds):
        one, exact, slowdown = record_both(name, command, args)
        report = runs.brperf("diff", "--overlap", exact, one)
        edges = overlap(report, "edge")
        calls = overlap(report, "indirect") if makes_indirect_calls(exact) else math.nan
        blocks = timed_blocks(one, exact, args.blocks)
        error, order = median_error(blocks), pairs_in_order(blocks)
        print(f"{name:10}{slowdown:8.2f}x{edges:10.1%}{overlap(report, 'block'):10.1%}{calls:12.1%}"
              f"{error:12.1%}{order:10.1%}".replace("nan%", "   -"))
        print_worst(blocks, 10 * args.verbose)
        figures.append((slowdown, edges, calls, error, order))
    if not figures:
        return
    slowdowns, all_edges, all_calls, errors, orders = (
        [value for value in column if not math.isnan(value)] or [math.nan] for column in zip(*figures))
    targets.at_most("time of --exact, geometric mean", statistics.geometric_mean(slowdowns), 4, ".2f")
    targets.at_least("edge overlap, mean", statistics.fmean(all_edges), 0.93, ".1%")
    print(f"        overlap of indirect-call targets, mean: {statistics.fmean(all_calls):.1%}")
    targets.at_most("time-weighted median error of cycles, worst program", max(errors), 0.30, ".1%")
    targets.at_least("pairs in order, worst program", min(orders), 0.95, ".1%")


def main() -> int:
    parser = runs.parser(__doc__, seconds=3.5)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--held-out", action="store_true",
                        help=f"take {', '.join(HELD_OUT)}, which are kept out of all tuning")
    parser.add_argument("--blocks", choices=["branch", "range", "basic"], default="branch",
                        help="the blocks whose cycles are compared (default: branch)")
    turns.add_option(parser)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the recordings there")
    parser.add_argument("-v", "--verbose", action="count", default=0, help="show the worst blocks")
    args = parser.parse_args()
    runs.check_names(parser, args.parts, PARTS)
    runs.check_names(parser, args.programs, list(catalog.PROGRAMS))
    targets = runs.Targets()
    with tempfile.TemporaryDirectory() as folder:
        args.folder = args.keep or Path(folder)
        args.folder.mkdir(parents=True, exist_ok=True)
        for part in (loops, counts, real):
            if part.__name__ in (args.parts or PARTS):
                try:
                    part(args, targets)
                except catalog.Missing as missing:
                    print(f"{part.__name__}: left out, {missing}")
                print()
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
