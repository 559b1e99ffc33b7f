# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether diff finds planted changes, and no others.

Three of stb's libraries each get a change. diff's headline, from one recording with --repeat 5 on
each side, is held against the CPU time of plain runs. Where we may make cgroups, all four take
turns of 0.1 s, so that the machine's changes of speed fall on them alike. Then a program is compared
with itself, by time and by instructions, in recordings that follow each other.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catalog
import runs
import turns
from catalog import Command

STB = Path("/usr/include/stb")
PLAIN_RUNS = 7  # as long as five recorded ones
MATCH = "for (i=0; i < limit && i < 258; ++i)"
WORDWISE = ("for (i=0; i+8 <= limit && i < 248; i+=8) { unsigned long x, y; memcpy(&x, a+i, 8); memcpy(&y, b+i, 8);"
            " if (x != y) return i + __builtin_ctzl(x^y)/8; } for (; i < limit && i < 258; ++i)")
IDCT = "z->idct_block_kernel(z->img_comp[n].data+z->img_comp[n].w2*y2+x2, z->img_comp[n].w2, data);"
INDEX = "ptrdiff_t index[STBDS_BUCKET_LENGTH];"
PADDING = 1920


@dataclass
class Plant:
    task: str
    title: str
    function: str
    header: str
    old: str
    new: str


PLANTS = [
    Plant("png", "a faster loop", "stbiw__zlib_countm", "stb_image_write.h", MATCH, WORDWISE),
    Plant("jpeg", "more calls", "stbi__idct_simd", "stb_image.h", IDCT, f"{IDCT} if (!n) {IDCT}"),
    Plant("map", "a worse layout", "stbds_hm_find_slot", "stb_ds.h", INDEX, f"char padding[{PADDING}]; {INDEX}"),
]


def build(folder: Path, plant: Plant | None) -> Path:
    shutil.copytree(STB, folder / "stb")
    if plant:
        header = folder / "stb" / plant.header
        if plant.old not in header.read_text():
            sys.exit(f"{plant.header} has changed, and no longer has: {plant.old}")
        header.write_text(header.read_text().replace(plant.old, plant.new))
    runs.checked(["cc", "-O2", "-g", f"-I{folder}", "-o",
                  str(folder / "app"), str(catalog.TOP / "bench/diff.d/stb.c"), "-lm"])
    return folder / "app"


def record(data: Path, command: Command, *options: str) -> Path:
    runs.checked(runs.recording(data, command, options))
    return data


def diff(old: Path, new: Path, *options: str) -> Any:
    result = subprocess.run([runs.BRPERF, "diff", "--json", *options, old, new], capture_output=True)
    if result.returncode not in (0, 3):
        sys.exit(result.stderr.decode())
    return json.loads(result.stdout)


def measure_plants(work: Path, original: Path, in_turns: bool, targets: runs.Targets) -> None:
    worst, first = 0.0, 0
    print(f"{'Change':24}{'Plain runs':>11}{'diff':>8}{'Interval':>20}  First function")
    for plant in PLANTS:
        commands = [[str(program), plant.task] for program in (original, build(work / plant.task, plant))]
        files = [work / "old.data", work / "new.data"]
        players = [["sh", "-c", f'for i in $(seq {PLAIN_RUNS}); do "$@"; done', "sh", *command] for command in commands]
        players += [runs.recording(data, command, ["--repeat", "5"]) for data, command in zip(files, commands)]
        results = turns.run(players) if in_turns else [runs.run(player) for player in players]
        for result in results:
            if result.status:
                sys.exit(result.errors)
        answer, truth = diff(files[0], files[1]), results[1].cpu_seconds / results[0].cpu_seconds - 1
        total, name = answer["total"], answer["functions"][0]["name"]
        print(f"{plant.task + ', ' + plant.title:24}{truth:+11.1%}{total['change']:+8.1%}"
              f"{total['low']:+9.1%} to {total['high']:+7.1%}  {name}")
        worst = max(worst, abs(total["change"] - truth))
        first += plant.function in name
    targets.at_most("the headline's largest error", worst, 0.05, ".1%")
    targets.at_least("changed functions that come first", first, len(PLANTS), "d")


def count_alarms(work: Path, command: Command, trials: int, recording: list[str], gate: list[str]) -> int:
    """Each recording is compared with the one before it."""
    files = [record(work / f"self-{i}.data", command, *recording) for i in range(trials + 1)]
    return sum(diff(old, new, *gate)["gate"]["failed"] for old, new in zip(files, files[1:]))


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/diff", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=40,
                        help="comparisons of a program with itself (default: %(default)s)")
    parser.add_argument("--no-plants", action="store_true", help="make only those comparisons")
    turns.add_option(parser)
    arguments, targets = parser.parse_args(), runs.Targets()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        original = build(work / "original", None)
        if not arguments.no_plants:
            measure_plants(work, original, arguments.in_turns, targets)
        if arguments.trials:
            command, few = [str(original), "jpeg"], max(arguments.trials // 8, 1)
            alarms = count_alarms(work, command, arguments.trials, ["--repeat", "5"], ["--fail-above", "3"])
            targets.at_most(f"failures of a 3% gate on time in {arguments.trials}", alarms,
                            arguments.trials // 20, "d")
            alarms = count_alarms(work, command, few, ["--exact"],
                                  ["--metric", "instructions", "--fail-above", "0.01"])
            targets.at_most(f"failures of a 0.01% gate on instructions in {few}", alarms, 0, "d")
    return bool(targets.missed)


if __name__ == "__main__":
    sys.exit(main())
