# SPDX-License-Identifier: GPL-2.0-or-later
"""Real programs give the same output and status under the software recorder as natively.

Each is recorded N times in a row at the default rate and N times at a stress rate, with bursts of
several lengths, and every recording must hold stacks. The full run is -n 20; make builds the whole
project from -s 10 on. CPython's tests take up to a minute a run, whatever -s says; -p chooses
programs by name. The status is 1 if any run fails.
"""

import sys
import tempfile
from pathlib import Path

import catalog
import everyday
import runs

BURSTS: list[list[str]] = [[], ["--burst", "200"], ["--burst", "50000"]]


def fault(runner: everyday.Runner, native: runs.Run, data: Path, options: list[str]) -> str:
    recorded = runner(runs.recorder(data, options))
    if recorded.status != native.status:
        return f"status {recorded.status}, natively {native.status}\n{recorded.errors}"
    if recorded.digest != native.digest:
        return f"its output differs\n{recorded.errors}"
    return "" if runs.branch_entries(data) else f"no stacks\n{recorded.errors}"


def passes(name: str, runner: everyday.Runner, native: runs.Run, series: list[list[str]]) -> int:
    passed = 0
    with tempfile.TemporaryDirectory() as folder:
        for options in series:
            problem = fault(runner, native, Path(folder) / "perf.data", options)
            if problem:
                print(f"{name}, with '{' '.join(options)}': {problem}", file=sys.stderr)
            passed += not problem
    return passed


def main() -> int:
    parser = runs.parser(__doc__, seconds=0.3)
    parser.add_argument("-n", "--runs", type=int, default=3, help="at each rate (default: 3)")
    args = parser.parse_args()
    default = [args.record] * args.runs
    stress = [runs.STRESS + BURSTS[i % len(BURSTS)] + args.record for i in range(args.runs)]
    failed = 0
    print(f"{'program':20}{'native':>8}{'default':>10}{'stress':>10}")
    for name, runner in everyday.chosen(parser, args, catalog.DEMANDING):
        native = runner(None)
        if native.status:
            sys.exit(f"{name} fails without the recorder:\n{native.errors}")
        counts = [passes(name, runner, native, series) for series in (default, stress)]
        print(f"{name:20}{native.seconds:6.2f} s" + "".join(f"{f'{n}/{args.runs}':>10}" for n in counts))
        failed += 2 * args.runs - sum(counts)
    targets = runs.Targets()
    targets.at_most("runs that failed", failed, 0, "d")
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
