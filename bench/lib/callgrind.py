# SPDX-License-Identifier: GPL-2.0-or-later
"""How often each instruction of a program runs, by callgrind."""

import bisect
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import catalog
import runs

# These choose their code by CPUID, which valgrind fakes, or are valgrind's own.
UNLIKE_UNDER_VALGRIND = re.compile(r"\?\?\?|.*/(libc\.|libm\.|ld-|vgpreload)")


def count(command: catalog.Command, output: Path) -> dict[str, Counter[int]]:
    """By file, then ELF address. Callgrind attributes only .text to a file."""
    runs.checked([catalog.tool("valgrind"), "--tool=callgrind", f"--callgrind-out-file={output}",
                  "--dump-instr=yes", "--dump-line=no", "--compress-pos=no",
                  "--compress-strings=no", "--skip-plt=no", *command])
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    path, inclusive = "", False
    for line in output.read_text().splitlines():
        if line.startswith("ob="):
            path = line[3:]
        elif line.startswith("0x") and not inclusive:
            address, executions = line.split()
            counts[path][int(address, 16)] += int(executions)
        inclusive = line.startswith("calls=")
    return counts


@dataclass
class Text:
    """The instructions of .text. Callgrind counts string instructions once per element."""
    comparable: list[int]
    strings: list[int]

    def holds(self, address: int) -> bool:
        return self.comparable[0] <= address <= self.comparable[-1]

    def string_instructions(self, start: int, end: int) -> int:
        return bisect.bisect_right(self.strings, end) - bisect.bisect_left(self.strings, start)


def text_addresses(path: str) -> Text:
    listing = subprocess.check_output(["objdump", "-d", "-j", ".text", "--no-show-raw-insn", path],
                                      text=True)
    found = Text([], [])
    for address, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.M):
        is_string = re.match(r"rep\w* (movs|stos|lods|cmps|scas)", text)
        (found.strings if is_string else found.comparable).append(int(address, 16))
    return found
