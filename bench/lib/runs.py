# SPDX-License-Identifier: GPL-2.0-or-later
"""Running programs and brperf, and holding figures against their targets."""

import argparse
import contextlib
import csv
import hashlib
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import catalog
from catalog import Command

BRPERF = os.environ.get("BRPERF", str(catalog.TOP / "brperf"))
STRESS = ["--overhead", "90"]


@dataclass
class Run:
    status: int
    digest: str  # of the standard output
    errors: str
    seconds: float
    cpu_seconds: float

    def agrees_with(self, other: "Run") -> bool:
        return (self.status, self.digest) == (other.status, other.digest)


class Started:
    """A command whose output goes to files, so that nothing else runs while it is timed."""

    def __init__(self, command: Command) -> None:
        self.output, self.errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self.began = time.perf_counter()
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=self.output,
                                        stderr=self.errors, env=os.environ | catalog.ENVIRONMENT)

    def running(self) -> bool:
        return not os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def has_spoken(self) -> bool:
        """The recorder names its engine once it has attached."""
        return os.fstat(self.errors.fileno()).st_size > 0

    def status_field(self, name: str) -> int:
        """A number from /proc/PID/status, or 0 once the process has ended."""
        found = re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text(), re.M)
        return int(found[1]) if found else 0

    def finish(self) -> Run:
        _, status, usage = os.wait4(self.process.pid, 0)
        seconds = time.perf_counter() - self.began
        self.process.returncode = os.waitstatus_to_exitcode(status)
        with self.output, self.errors:
            self.output.seek(0)
            self.errors.seek(0)
            return Run(self.process.returncode, hashlib.sha256(self.output.read()).hexdigest(),
                       self.errors.read().decode(errors="replace"), seconds,
                       usage.ru_utime + usage.ru_stime)


def run(command: Command) -> Run:
    return Started(command).finish()


def checked(command: Command) -> Run:
    result = run(command)
    if result.status:
        sys.exit(f"{shlex.join(command)} gave status {result.status}:\n{result.errors}")
    return result


def recorder(data: Path, options: Sequence[str] = ()) -> Command:
    data.unlink(missing_ok=True)
    return [BRPERF, "record", "--engine", "soft", "-N", "-o", str(data), *options]


def recording(data: Path, command: Command, options: Sequence[str] = ()) -> Command:
    return [*recorder(data, options), "--", *command]


def brperf(*arguments: str | Path) -> str:
    result = subprocess.run([BRPERF, *arguments], capture_output=True, text=True, errors="replace")
    if result.returncode:
        sys.exit(f"brperf {arguments[0]} gave status {result.returncode}:\n{result.stderr}")
    return result.stdout


def blocks(data: Path, kind: str) -> list[dict[str, str]]:
    table = brperf("export", "-i", data, "--format", "csv", "--blocks", kind)
    return list(csv.DictReader(io.StringIO(table)))


def branch_entries(data: Path) -> int:
    """Of the first event: script prints a stack again for each other member of its group."""
    leader, entries = b"", 0
    with subprocess.Popen([BRPERF, "script", "-i", data, "-F", "event,brstack"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as script:
        for line in script.stdout or ():
            event = line.split(maxsplit=1)[0]
            leader = leader or event
            entries += line.count(b"/0x") if event == leader else 0
    return entries


def installed(names: Sequence[str], seconds: float) -> Iterator[tuple[str, Command]]:
    for name in names:
        try:
            yield name, catalog.command(name, seconds)
        except catalog.Missing as missing:
            print(f"{name}: left out, {missing}")


def parser(description: str | None, seconds: float) -> argparse.ArgumentParser:
    """With the options that the benchmarks of the software recorder share."""
    sys.stdout = open(sys.stdout.fileno(), "w", buffering=1, closefd=False)
    result = argparse.ArgumentParser(prog=f"bench/{Path(sys.argv[0]).stem}", description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("-p", "--programs", type=lambda text: text.split(","), metavar="NAME,...",
                        help="see bench/programs")
    result.add_argument("-s", "--seconds", type=float, default=seconds,
                        help="the rough size of each run (default: %(default)s)")
    result.add_argument("--record", type=shlex.split, default=[], metavar="OPTIONS",
                        help="more for brperf record, as in --record='--burst 500'")
    return result


def add_busy_option(arguments: argparse.ArgumentParser) -> None:
    arguments.add_argument("--busy", action="store_true", help="keep every CPU busy meanwhile")


@contextlib.contextmanager
def busy_cpus(wanted: bool) -> Iterator[None]:
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0) if wanted]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def check_names(arguments: argparse.ArgumentParser, given: Sequence[str] | None,
                known: Sequence[str]) -> None:
    for name in given or ():
        if name not in known:
            arguments.error(f"'{name}' is none of: {', '.join(known)}")


class Targets:
    def __init__(self) -> None:
        self.missed = 0

    def at_most(self, what: str, value: float, limit: float, style: str) -> None:
        self._judge(f"{what}: {value:{style}}, target at most {limit:{style}}", value <= limit)

    def at_least(self, what: str, value: float, limit: float, style: str) -> None:
        self._judge(f"{what}: {value:{style}}, target at least {limit:{style}}", value >= limit)

    def _judge(self, line: str, met: bool) -> None:
        print(f"{'met   ' if met else 'MISSED'}  {line}")
        self.missed += not met
