# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether diff finds planted changes, and no others.

Three of stb's libraries each get a change. diff's headline, from one recording with --repeat 5 on
each side, is held against the CPU time of plain runs that take turns. Then a program is compared with
itself, by time and by instructions.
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
from catalog import Command

STB = Path("/usr/include/stb")
PLAIN_RUNS = 5
MATCH = "int d = stbiw__zlib_countm(hlist[j], data+i, data_len-i);"
IDCT = "z->idct_block_kernel(z->img_comp[n].data+z->img_comp[n].w2*y2+x2, z->img_comp[n].w2, data);"


@dataclass
class Plant:
    task: str
    title: str
    function: str
    header: str = ""
    old: str = ""
    new: str = ""
    flag: str = "-DPLANTED"


PLANTS = [
    Plant("png", "a faster loop", "stbi_zlib_compress", "stb_image_write.h", MATCH,
          "if (i + best <= data_len && hlist[j][best-1] != data[i+best-1]) continue; " + MATCH),
    Plant("jpeg", "more calls", "stbi__idct_simd", "stb_image.h", IDCT, f"{IDCT} if (!n) {IDCT}"),
    # No code changes here. The keys miss the cache where they are compared.
    Plant("map", "a worse layout", "memcmp", flag="-DRECORD_WORDS=5"),
]


def build(folder: Path, plant: Plant | None) -> Path:
    shutil.copytree(STB, folder / "stb")
    if plant and plant.header:
        header = folder / "stb" / plant.header
        if plant.old not in header.read_text():
            sys.exit(f"{plant.header} has changed, and no longer has: {plant.old}")
        header.write_text(header.read_text().replace(plant.old, plant.new))
    runs.checked(["cc", "-O2", "-g", f"-I{folder}", *([plant.flag] if plant else []), "-o",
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


def measure_plants(work: Path, original: Path, targets: runs.Targets) -> None:
    worst, first = 0.0, 0
    print(f"{'Change':24}{'Plain runs':>11}{'diff':>8}{'Interval':>20}  First function")
    for plant in PLANTS:
        commands = [[str(program), plant.task] for program in (original, build(work / plant.task, plant))]
        seconds = [0.0, 0.0]
        for turn in range(2 * PLAIN_RUNS):
            seconds[turn % 2] += runs.checked(commands[turn % 2]).cpu_seconds
        old, new = (record(work / f"{side}.data", commands[side], "--repeat", "5") for side in (0, 1))
        answer, truth = diff(old, new), seconds[1] / seconds[0] - 1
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
    arguments, targets = parser.parse_args(), runs.Targets()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        original = build(work / "original", None)
        if not arguments.no_plants:
            measure_plants(work, original, targets)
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
