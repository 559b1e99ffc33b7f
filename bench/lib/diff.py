# SPDX-License-Identifier: GPL-2.0-or-later
"""Whether diff finds planted changes, and no others.

Four of stb's libraries each get a change, and both builds so much other work that the change is
about -20%, +10% or +50% of the time. diff's headline, from one recording with --repeat 5 on each side,
is held against the CPU time of plain runs. Where we may make cgroups, all take turns of 20 ms on one
CPU, so that the machine's changes of speed fall on them alike. A second series of plain runs shows how
well the first is known. Then a program is compared with itself, by time and by instructions, in
recordings that follow each other.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catalog
import runs
import turns
from catalog import Command

STB = Path("/usr/include/stb")
REPEATS = 5
TURN = 0.02  # seconds
RECORDING_COST = 1.06  # its budget, and its start
TIMED_PAINTINGS = 50
SIZE_TOLERANCE = 0.4  # of a change, whose size varies with the host's load
MOST_TRIES = 3
MATCH = "for (i=0; i < limit && i < 258; ++i)"
WORDWISE = ("for (i=0; i+8 <= limit && i < 248; i+=8) { unsigned long x, y; memcpy(&x, a+i, 8); memcpy(&y, b+i, 8);"
            " if (x != y) return i + __builtin_ctzl(x^y)/8; } for (; i < limit && i < 258; ++i)")
COLOUR = "z->YCbCr_to_RGB_kernel(out, y, coutput[1], coutput[2], z->s->img_x, n);"
LINK = "stbrp_node  *next;"
NODE_PADDING = 1008  # so that the nodes of a list compete for a sixteenth of the cache sets
INDEX = "ptrdiff_t index[STBDS_BUCKET_LENGTH];"
BUCKET_PADDING = 1920


@dataclass
class Plant:
    task: str
    title: str
    size: float
    function: str
    header: str
    old: str
    new: str


PLANTS = [
    Plant("png", "a faster loop", -0.2, "stbiw__zlib_countm", "stb_image_write.h", MATCH, WORDWISE),
    Plant("jpeg", "more calls", 0.1, "stbi__YCbCr_to_RGB_simd", "stb_image.h", COLOUR,
          f"{COLOUR} if (j % 2) {COLOUR}"),
    Plant("pack", "a worse layout", 0.5, "stbrp__skyline_find", "stb_rect_pack.h", LINK,
          f"{LINK} char padding[{NODE_PADDING}];"),
    Plant("map", "a worse layout", 0.5, "stbds_hm_find_slot", "stb_ds.h", INDEX,
          f"char padding[{BUCKET_PADDING}]; {INDEX}"),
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


def repeated(command: Command, times: int) -> Command:
    return ["sh", "-c", f'for i in $(seq {times}); do "$@"; done', "sh", *command]


def cpu_seconds(commands: list[Command], in_turns: bool, sizes: Sequence[float] = ()) -> list[float]:
    """Turns are in proportion to the commands' sizes, so that all of them span the same time."""
    lengths = [TURN * size for size in sizes or [1] * len(commands)]
    results = turns.run(commands, lengths) if in_turns else [runs.run(command) for command in commands]
    for result in results:
        if result.status:
            sys.exit(result.errors)
    return [result.cpu_seconds for result in results]


def diluted(plant: Plant, programs: list[Path], in_turns: bool) -> list[Command]:
    """The old and the new command, with as many paintings as bring the change down to its size."""
    pinned = [["taskset", "-c", str(max(os.sched_getaffinity(0))), str(program)] for program in programs]
    old, new, paintings = cpu_seconds([[*pinned[0], plant.task], [*pinned[1], plant.task],
                                       [*pinned[0], "none", str(TIMED_PAINTINGS)]], in_turns)
    needed = max((new - old) / plant.size - old, 0) / paintings * TIMED_PAINTINGS
    return [[*command, plant.task, str(round(needed))] for command in pinned]


def measure_plants(work: Path, original: Path, rounds: int, in_turns: bool, targets: runs.Targets) -> None:
    worst, first = 0.0, 0
    files = [work / "old.data", work / "new.data"]
    print(f"{'Change':24}{'Plain runs':>11}{'again':>8}{'diff':>8}{'Interval':>20}  First function")
    for plant in PLANTS:
        programs = [original, build(work / plant.task, plant)]
        left = rounds
        for _ in range(rounds * MOST_TRIES):
            commands = diluted(plant, programs, in_turns)
            players = [repeated(command, REPEATS) for command in commands * 2]
            players += [runs.recording(data, command, ["--repeat", str(REPEATS)])
                        for data, command in zip(files, commands)]
            sizes = [cost * size for cost in (1, 1, RECORDING_COST) for size in (1, 1 + plant.size)]
            times = cpu_seconds(players, in_turns, sizes)
            answer, truth, again = diff(files[0], files[1]), times[1] / times[0] - 1, times[3] / times[2] - 1
            total, name = answer["total"], answer["functions"][0]["name"]
            print(f"{plant.task + ', ' + plant.title:24}{truth:+11.1%}{again:+8.1%}{total['change']:+8.1%}"
                  f"{total['low']:+9.1%} to {total['high']:+7.1%}  {name}", flush=True)
            if abs(truth / plant.size - 1) > SIZE_TOLERANCE:
                print(f"  That is too far from {plant.size:+.0%} in the plain runs, and is not counted.")
                continue
            worst = max(worst, abs(total["change"] - truth))
            first += plant.function in name
            left -= 1
            if not left:
                break
    targets.at_most("the headline's largest error", worst, 0.05, ".1%")
    targets.at_least("changed functions that come first", first, rounds * len(PLANTS), "d")


def count_alarms(work: Path, command: Command, trials: int, recording: list[str], gate: list[str]) -> int:
    """Each recording is compared with the one before it."""
    files = [record(work / f"self-{i}.data", command, *recording) for i in range(trials + 1)]
    return sum(diff(old, new, *gate)["gate"]["failed"] for old, new in zip(files, files[1:]))


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/diff", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=40,
                        help="comparisons of a program with itself (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=1, help="for each planted change (default: %(default)s)")
    turns.add_option(parser)
    arguments, targets = parser.parse_args(), runs.Targets()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        original = build(work / "original", None)
        if arguments.rounds:
            measure_plants(work, original, arguments.rounds, arguments.in_turns, targets)
        if arguments.trials:
            command, few = [str(original), "jpeg"], max(arguments.trials // 8, 1)
            alarms = count_alarms(work, command, arguments.trials, ["--repeat", str(REPEATS)],
                                  ["--fail-above", "3"])
            targets.at_most(f"failures of a 3% gate on time in {arguments.trials}", alarms,
                            arguments.trials // 20, "d")
            alarms = count_alarms(work, command, few, ["--exact"],
                                  ["--metric", "instructions", "--fail-above", "0.01"])
            targets.at_most(f"failures of a 0.01% gate on instructions in {few}", alarms, 0, "d")
    return bool(targets.missed)


if __name__ == "__main__":
    sys.exit(main())
