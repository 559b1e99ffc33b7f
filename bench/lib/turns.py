# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs commands in turns, so that a machine whose speed drifts treats them alike.

Each is in a cgroup of its own, below ours, and all but one are frozen. A command's time is the sum of
its turns.
"""

import argparse
import contextlib
import os
import select
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import runs
from catalog import Command

TURN = 0.1  # seconds


def _our_cgroup() -> Path | None:
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    roots = [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    ours = [line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::")]
    return Path(roots[0] + ours[0]) if roots and ours else None


def add_option(parser: argparse.ArgumentParser) -> None:
    ours = _our_cgroup()
    possible = ours is not None and os.access(ours, os.W_OK) and os.access(ours / "cgroup.procs", os.W_OK)
    parser.add_argument("--no-turns", dest="in_turns", action="store_false", default=possible,
                        help="make the runs one after the other")


@contextlib.contextmanager
def _cgroup(name: str) -> Iterator[Path]:
    group = (_our_cgroup() or Path()) / f"brperf-bench-{os.getpid()}-{name}"
    group.mkdir()
    try:
        yield group
    finally:
        (group / "cgroup.freeze").write_text("0")
        while (group / "cgroup.procs").read_text():
            time.sleep(0.01)
        group.rmdir()


class _Player:
    def __init__(self, command: Command, group: Path, turn: float) -> None:
        self.turn = turn
        self.freeze = group / "cgroup.freeze"
        self.freeze.write_text("1")
        # The shell stands still from the moment it has joined.
        self.started = runs.Started(["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs"),
                                     *command])
        while not (group / "cgroup.procs").read_text() and self.started.running():
            time.sleep(0.001)
        self.ending = os.pidfd_open(self.started.process.pid)
        self.seconds = 0.0

    def take_turn(self) -> bool:
        """Whether it wants another."""
        began = time.perf_counter()
        self.freeze.write_text("0")
        ended = select.select([self.ending], [], [], self.turn)[0]
        self.freeze.write_text("1")
        self.seconds += time.perf_counter() - began
        return not ended

    def finish(self) -> runs.Run:
        os.close(self.ending)
        result = self.started.finish()
        result.seconds = self.seconds
        return result


def run(commands: Sequence[Command], lengths: Sequence[float] = ()) -> list[runs.Run]:
    """Each command's turns may have a length of their own, in seconds."""
    with contextlib.ExitStack() as stack:
        players = [_Player(command, stack.enter_context(_cgroup(str(number))), lengths[number] if lengths else TURN)
                   for number, command in enumerate(commands)]
        playing = players
        while playing:
            playing = [player for player in playing if player.take_turn()]
        results = [player.finish() for player in players]
    return results
