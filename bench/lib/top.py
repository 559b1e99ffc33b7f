# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures `brperf top -p`.

delay:  from a change of phase in tests/workloads/two-phases.c, at a random moment, until the new
        function heads the table; the worst of several.
cost:   the rounds a second of a Python program alone, under `record -p` and under `top -p`. They
        take turns, and each figure is the median of its ratios to the turns alone on either side.
memory: of the viewer and its recorder together, on a terminal, after one minute and at the end.

The status is 1 if the delay exceeds 3 s, or the memory grows by more than a tenth.
"""
import argparse
import mmap
import os
import pty
import random
import re
import select
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
BRPERF = os.environ.get("BRPERF", str(TOP / "brperf"))
LONGEST_DELAY_S = 3
TURN_S = 4
# Counts its rounds in the file "rounds", and rests after each for as long as it is told.
PYTHON_PROGRAM = """
import json, mmap, re, sys, time, zlib
with open("rounds", "r+b") as file:
    rounds = memoryview(mmap.mmap(file.fileno(), 8)).cast("Q")
while True:
    text = json.dumps([{"n": n, "s": str(n * n)} for n in range(2000)])
    zlib.compress("".join(sorted(re.findall(r"[0-9]+", text))).encode())
    rounds[0] += 1
    if sys.argv[1:]:
        time.sleep(float(sys.argv[1]))
"""


@contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def measure_delay() -> bool:
    subprocess.run(["gcc", "-O1", "-o", "phases", TOP / "tests/workloads/two-phases.c"], check=True)
    delays = []
    with (running(["./phases"], stdout=subprocess.DEVNULL) as program,
          running([BRPERF, "top", "-E", "1", "-p", str(program.pid)], stdout=subprocess.PIPE,
                  stderr=subprocess.DEVNULL) as top):
        assert top.stdout
        for change in range(6):
            time.sleep(3 + random.random())
            start, second = time.monotonic(), change % 2 == 0
            if second:
                Path("second").touch()
            else:
                Path("second").unlink()
            os.set_blocking(top.stdout.fileno(), False)
            top.stdout.read()
            os.set_blocking(top.stdout.fileno(), True)
            for line in top.stdout:
                if (b"second_phase" if second else b"first_phase") in line:
                    break
            delays.append(time.monotonic() - start)
    print(f"delay: median {statistics.median(delays):.1f} s, worst {max(delays):.1f} s")
    return max(delays) <= LONGEST_DELAY_S


def measure_cost() -> bool:
    def speed(seconds: float) -> float:
        start, before = time.monotonic(), int.from_bytes(rounds[:], sys.byteorder)
        time.sleep(seconds)
        return (int.from_bytes(rounds[:], sys.byteorder) - before) / (time.monotonic() - start)

    ratios: dict[str, list[float]] = {"record": [], "top": []}
    with (running([sys.executable, "-c", PYTHON_PROGRAM]) as program,
          open("rounds", "rb") as file, mmap.mmap(file.fileno(), 8, prot=mmap.PROT_READ) as rounds):
        time.sleep(0.5)
        before = speed(TURN_S / 2)
        for command in list(ratios) * 4:
            with running([BRPERF, command, "-p", str(program.pid)], stdout=subprocess.DEVNULL,
                         stderr=subprocess.DEVNULL):
                watched = speed(TURN_S)
            time.sleep(0.2)
            after = speed(TURN_S / 2)
            ratios[command].append((before + after) / 2 / watched)
            before = after
    print("cost: " + ", ".join(f"{command} {statistics.median(each) - 1:+.1%}"
                               for command, each in ratios.items()))
    return True


def resident_kb(pid: int) -> int:
    own = re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(map(int, own)) + sum(resident_kb(int(child)) for child in children)


def measure_memory(minutes: float) -> bool:
    screen, terminal = pty.openpty()
    readings = []
    with (running([sys.executable, "-c", PYTHON_PROGRAM, "0.02"]) as program,
          running([BRPERF, "top", "--tui", "-p", str(program.pid)], stdin=terminal, stdout=terminal,
                  start_new_session=True, env=os.environ | {"TERM": "xterm"}) as top):
        for second in range(int(minutes * 60)):
            end = time.monotonic() + 1
            while select.select([screen], [], [], max(end - time.monotonic(), 0))[0]:
                os.read(screen, 65536)
            readings.append(resident_kb(top.pid))
            if second % 30 == 29:
                os.write(screen, b"b")
    first, last = max(readings[:60]), max(readings[-60:])
    print(f"memory: at most {first / 1024:.1f} MB in the first minute, "
          f"{last / 1024:.1f} MB in the last of {minutes:g}")
    return last <= first * 1.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=["delay", "cost", "memory"])
    parser.add_argument("--minutes", type=float, default=10, help="of the memory's run")
    options = parser.parse_args()
    parts: dict[str, Callable[[], bool]] = {
        "delay": measure_delay, "cost": measure_cost,
        "memory": lambda: measure_memory(options.minutes)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("rounds").write_bytes(bytes(8))
        results = [measure() for name, measure in parts.items() if options.only in (None, name)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
