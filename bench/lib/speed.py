# SPDX-License-Identifier: GPL-2.0-or-later
"""Times brperf's views beside perf 6.12's, on recordings of python3 and cc1plus.

Each program is recorded once, and its samples are thinned or repeated to the number asked for.
brperf's time is the median of five runs and perf's that of one. Memory is the peak of anonymous
resident memory, so mapped files are left aside. The floor is the time that cat takes.
"""
import argparse
import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from resize import Recording

TOP = Path(__file__).resolve().parents[2]
BRPERF = os.environ.get("BRPERF", str(TOP / "brperf"))
RUNS = 5
FULL_SAMPLES = 200000  # the targets are for this size

PYTHON_WORK = """
import ast, difflib, inspect, json, pickle, re, time
source = inspect.getsource(difflib)
end = time.process_time() + {seconds}
while time.process_time() < end:
    text = ast.unparse(ast.parse(source))
    words = sorted(re.findall(r"\\w+", text))
    pickle.loads(pickle.dumps(json.loads(json.dumps(dict(enumerate(words))))))
    difflib.SequenceMatcher(None, words[:2000], words[500:2500]).ratio()
"""
CXX_WORK = """
#include <bits/stdc++.h>
int main(int, char **argv) { return std::regex_match(argv[0], std::regex(argv[1])); }
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class View:
    name: str
    arguments: list[str]
    target: int  # times faster than perf
    fraction: int = 1  # it runs on a recording this much smaller


CALL_GRAPH = View("report (DWARF graph)", ["report", "--stdio"], 20)


def anonymous_megabytes(pid: int) -> float:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("RssAnon:"):
            return int(line.split()[1]) / 1024
    return 0


def run(command: list[str], watch_memory: bool) -> Cost:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as child:
        ended = os.pidfd_open(child.pid)
        while watch_memory and not select.select(
                [ended], [], [], min((time.perf_counter() - start) / 100, 0.05))[0]:
            peak = max(peak, anonymous_megabytes(child.pid))
        os.close(ended)
    if child.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, peak)


def measure(command: list[str]) -> Cost:
    megabytes = run(command, True).megabytes
    return Cost(statistics.median(run(command, False).seconds for _ in range(RUNS)), megabytes)


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def workload(name: str, options: argparse.Namespace, folder: Path) -> list[str]:
    if name == "python":
        python = output(options.python, "-c", "import sys; print(sys.executable)")
        return [python, "-c", PYTHON_WORK.format(seconds=max(options.samples // 20000, 1))]
    source = folder / "work.ii"
    source.write_text(subprocess.run(["g++", "-E", "-x", "c++", "-"], input=CXX_WORK, check=True,
                                     capture_output=True, text=True).stdout)
    return [output("g++", "-print-prog-name=cc1plus"), "-quiet", "-fpreprocessed", "-O2",
            str(source), "-o", "/dev/null"]


def record(name: str, options: argparse.Namespace, folder: Path) -> Recording:
    path = folder / f"{name}.data"
    if not path.exists():
        subprocess.run([BRPERF, "record", "-q", "-F", "20000", "-o", str(path), "--",
                        *workload(name, options, folder)], check=True)
    return Recording(path)


def views(path: Path) -> list[View]:
    rows = output(BRPERF, "report", "-i", str(path), "-q", "-U", "-t", "@", "-s", "symbol_from")
    hottest = rows.splitlines()[0].split("] ", 1)[1]
    return [
        View("report --total-cycles", ["report", "--total-cycles", "--stdio"], 50),
        View("report (branches)", ["report", "-b", "--stdio"], 50),
        # perf has no table of time for these recordings, and shows its branches.
        View("report (time)", ["report", "--stdio"], 50),
        # With plain --stdio perf does not read the stacks, and shows no cycles.
        View("annotate (hottest)", ["annotate", "--stdio2", "-s", hottest], 50),
        View("script +brstackinsn", ["script", "-F", "+brstackinsn,+brcntr"], 10, 10),
        View("script ip,brstack", ["script", "-F", "ip,brstack"], 4),
    ]


def compare(view: View, path: Path, perf: str, judge: bool) -> bool:
    """Prints a row, and tells whether the view meets its targets."""
    ours = measure([BRPERF, *view.arguments, "-i", str(path)])
    print(f"  {view.name:24}{ours.seconds:8.3f} s{ours.megabytes:6.0f} MB", end="", flush=True)
    if not perf:
        print()
        return True
    theirs = run([perf, *view.arguments, "-i", str(path)], True)
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    met = not judge or (speed >= view.target and memory <= 0.5)
    verdict = f"  {view.target}x at half the memory: {'met' if met else 'missed'}" if judge else ""
    print(f"{theirs.seconds:8.2f} s{theirs.megabytes:6.0f} MB{speed:8.1f}x{memory:8.2f}x{verdict}")
    return met


def scale(recording: Recording, path: Path, samples: int, chosen: list[View]) -> None:
    """Ten times the samples, the processes and the maps, each against the smaller case."""
    for title, sizes in (
            ("10x samples", [(samples, 0, 0), (10 * samples, 0, 0)]),
            ("1,000 to 10,000 processes", [(samples // 10, 1000, 0), (samples, 10000, 0)]),
            ("10x maps in one process", [(samples // 10, 0, samples // 20),
                                         (samples, 0, samples // 2)])):
        costs = []
        for size in sizes:
            recording.write(path, *size)
            costs.append([run([BRPERF, *view.arguments, "-i", str(path)], True) for view in chosen])
        print(f"  {title}, one run each")
        for view, small, large in zip(chosen, *costs):
            print(f"    {view.name:22}{small.seconds:8.3f} ->{large.seconds:7.3f} s "
                  f"({large.seconds / small.seconds:4.1f}x),"
                  f"{small.megabytes:4.0f} ->{large.megabytes:4.0f} MB")
    path.unlink()


def compare_call_graphs(name: str, options: argparse.Namespace, folder: Path) -> bool:
    """On a recording of its own, with 8 KiB of stack in each sample for both tools to unwind."""
    path = folder / f"{name}-dwarf-{options.samples}.data"
    if not path.exists():
        subprocess.run([BRPERF, "record", "-q", "-e", "cpu-clock:u", "-F", "20000", "--call-graph",
                        "dwarf", "-o", str(path), "--", *workload(name, options, folder)], check=True)
    return compare(CALL_GRAPH, path, options.perf, options.samples >= FULL_SAMPLES)


def benchmark(name: str, options: argparse.Namespace, folder: Path) -> bool:
    recording = record(name, options, folder)
    paths = {fraction: folder / f"{name}-{options.samples // fraction}.data" for fraction in (1, 10)}
    for fraction, path in paths.items():
        recording.write(path, options.samples // fraction)
    print(f"{name}: {options.samples:,} samples from {len(recording.samples):,} recorded, "
          f"{paths[1].stat().st_size / 1e6:.0f} MB; "
          f"floor {measure(['cat', str(paths[1])]).seconds:.3f} s")
    print(f"  {'':24}{'brperf':>19}{'perf':>19}{'speed':>9}{'memory':>9}")
    chosen = [view for view in views(paths[1]) if options.view in view.name]
    met = [compare(view, paths[view.fraction], options.perf, options.samples >= FULL_SAMPLES)
           for view in chosen]
    # The other program's run has a fixed length.
    if name == "python" and options.view in CALL_GRAPH.name:
        met.append(compare_call_graphs(name, options, folder))
    if options.scale:
        scale(recording, folder / "scaled.data", options.samples,
              [view for view in chosen if view.fraction == 1])
    return all(met)


def reference_perf() -> str:
    finder = TOP / "../shared/tools/reference-perf"
    return os.environ.get("REFERENCE_PERF") or (output(str(finder)) if finder.exists() else "")


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/speed", description=__doc__)
    parser.add_argument("--full", action="store_true",
                        help="200,000 samples with --scale, and fail if a target is missed")
    parser.add_argument("--samples", type=int, default=20000)
    parser.add_argument("--scale", action="store_true",
                        help="also at ten times the size, with 10,000 processes, and with many maps")
    parser.add_argument("--program", choices=["python", "cc1plus"], help="only this one")
    parser.add_argument("--view", default="", help="only the views whose names hold this")
    parser.add_argument("--python", default="python3", help="one with DWARF")
    parser.add_argument("--perf", help="perf 6.12 ($REFERENCE_PERF); '' times brperf alone")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep and reuse recordings")
    options = parser.parse_args()
    if options.full:
        options.samples, options.scale = FULL_SAMPLES, True
    if options.perf is None:
        options.perf = reference_perf()
    if not options.perf:
        print("There is no perf to compare with: set REFERENCE_PERF.")

    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        os.environ["PERF_BUILDID_DIR"] = str(folder / "buildid-cache")
        met = [benchmark(name, options, folder)
               for name in ([options.program] if options.program else ["python", "cc1plus"])]
    return int(options.full and not all(met))


if __name__ == "__main__":
    sys.exit(main())
