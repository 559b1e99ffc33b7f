# SPDX-License-Identifier: GPL-2.0-or-later
"""brperf explain ranks a planted fault first, and does not find it in the program's mended twin.

Each program of bench/explain.d is built by gcc and by clang, and recorded with the defaults. The
rules were written against the first set, and the second was written after them, so each set has
its own score. The status is 1 if a program is right in fewer than 9 of 10 runs.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import catalog
import runs

SETS = ["first", "second"]
COMPILERS = ["gcc", "clang"]
# These are about the whole program, or name the place from which a library was called.
ANYWHERE = {"footprint", "kernel", "waiting"}


def build(source: Path, compiler: str, mended: bool) -> str:
    found = re.search(rf"^/\* {'mended ' if mended else ''}flags: (.*) \*/$", source.read_text(), re.M)
    flags = [*(found[1].split() if found else []), *(["-DMENDED"] if mended else [])]

    def make(output: Path) -> None:
        subprocess.run([catalog.tool(compiler), "-D_GNU_SOURCE", "-O2", "-g", "-pthread", *flags,
                        "-o", output, source, "-lm"], check=True)

    name = "-".join([source.parent.name, source.stem, compiler, *(["mended"] if mended else [])])
    return catalog.cached(name, make, source)


def findings(command: catalog.Command, options: list[str]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "perf.data"
        runs.checked(runs.recording(data, command, options))
        return [json.loads(line) for line in runs.brperf("explain", "-i", data, "--json").splitlines()]


def is_right(kind: str, mended: bool, found: list[dict[str, Any]]) -> bool:
    if mended:
        return all(finding["kind"] != kind for finding in found)
    return bool(found) and found[0]["kind"] == kind and (kind in ANYWHERE or found[0]["symbol"] == "hot")


def score(source: Path, compiler: str, mended: bool, args: Any) -> int:
    program = build(source, compiler, mended)
    right = 0
    for _ in range(args.runs):
        found = findings([program, str(args.seconds)], args.record)
        if is_right(source.stem, mended, found):
            right += 1
        else:
            print(f"{Path(program).name}:", ", ".join(f"{finding['kind']} in {finding['symbol']} "
                  f"{finding['share']:.0f}%" for finding in found) or "nothing", file=sys.stderr)
    return right


def main() -> int:
    parser = runs.parser(__doc__, seconds=1)
    parser.add_argument("-n", "--runs", type=int, default=10, help="of each program (default: 10)")
    parser.add_argument("--set", choices=SETS, help="only this one")
    args = parser.parse_args()
    folder = catalog.TOP / "bench" / "explain.d"
    runs.check_names(parser, args.programs, sorted(source.stem for source in folder.glob("first/*.c")))
    builds = [(compiler, mended) for mended in (False, True) for compiler in COMPILERS]
    targets = runs.Targets()
    for name in [args.set] if args.set else SETS:
        print(f"{name + ' set':16}" + "".join(f"{compiler + ' twin' * mended:>12}" for compiler, mended in builds))
        scores = []
        for source in sorted((folder / name).glob("*.c")):
            if not args.programs or source.stem in args.programs:
                row = [score(source, compiler, mended, args) for compiler, mended in builds]
                print(f"{source.stem:16}" + "".join(f"{f'{right}/{args.runs}':>12}" for right in row))
                scores += row
        print(f"{sum(scores)} of {len(scores) * args.runs} runs are right")
        targets.at_least("the worst program", min(scores) / args.runs, 0.9, ".0%")
    return min(targets.missed, 1)


if __name__ == "__main__":
    sys.exit(main())
