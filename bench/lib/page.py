# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the web page of a recording of g++, and opens each of its tabs in Chromium.

Times are the median of three. The status is 1 if a target is missed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import catalog
import runs

SECONDS, REPEATS = 6, 3
TABS = ["summary", "timeline", "functions", "loops", "blocks", "code", "code?pane=graph"]


def seconds_to_open(page: Path) -> dict[str, float]:
    lines = subprocess.check_output(
        ["node", catalog.TOP / "bench" / "lib" / "open-page.js", page, *TABS * REPEATS], text=True,
        env=os.environ | {"CHROMIUM": shutil.which("chromium") or "chromium"}).split()
    return {tab: statistics.median(map(float, lines[i::len(TABS)])) for i, tab in enumerate(TABS)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/page", description=__doc__)
    parser.add_argument("-i", "--input", type=Path, help="take this recording")
    args = parser.parse_args()
    if subprocess.run([catalog.TOP / "scripts" / "packages", "check", "bench-page"]).returncode:
        return 2
    subprocess.run(["make", "-s", "-C", catalog.TOP, "node_modules"], check=True)
    targets = runs.Targets()
    with tempfile.TemporaryDirectory() as folder:
        data, page = args.input or Path(folder) / "perf.data", Path(folder) / "page.html"
        if not args.input:
            runs.checked(runs.recording(data, catalog.command("g++", SECONDS)))
        writing = statistics.median(
            runs.checked([runs.BRPERF, "export", "-i", str(data), "-o", str(page)]).seconds
            for _ in range(REPEATS))
        targets.at_most("size, in MB", page.stat().st_size / 1e6, 10, ".1f")
        targets.at_most("seconds to write it", writing, 3, ".2f")
        for tab, seconds in seconds_to_open(page).items():
            targets.at_most(f"seconds to open #{tab}", seconds, 2, ".2f")
    return 1 if targets.missed else 0


if __name__ == "__main__":
    sys.exit(main())
