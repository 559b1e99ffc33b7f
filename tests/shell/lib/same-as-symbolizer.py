# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds brperf's names, lines and inlined calls against llvm-symbolizer's, at seeded addresses."""
import argparse
import json
import os
import random
import re
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("brperf")
parser.add_argument("program")
parser.add_argument("--reference", help="the same functions, anywhere, in a form that llvm-symbolizer reads")
parser.add_argument("--count", type=int, default=1500)
parser.add_argument("--stripped-go", action="store_true", help="it tells no inlined calls, and nothing of its C code")
args = parser.parse_args()
reference = args.reference or args.program


def output(*command, text=""):
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


def functions(program):
    """Each start, with its size and all of its names."""
    found = {}
    for words in (line.split(None, 3) for line in output("nm", "-S", program).splitlines()):
        if len(words) == 4 and words[2] in "tTwW":
            found.setdefault(int(words[0], 16), (int(words[1], 16), set()))[1].add(words[3])
    return found


def place(path, line):
    """Line 0 is the compiler's way to say that there is none."""
    return f"{os.path.normpath(path)}:{line}" if int(line) else None


def theirs(addresses):
    listing = output(os.environ.get("SYMBOLIZER", "llvm-symbolizer"), "--output-style=JSON", "--no-demangle",
                     "--obj", reference, text="".join(f"{address:#x}\n" for address in addresses))
    return [[(frame["FunctionName"], place(frame["FileName"], frame["Line"]))
             for frame in json.loads(line)["Symbol"]] for line in listing.splitlines()]


def ours(addresses):
    output(sys.executable, os.path.dirname(__file__) + "/samples-at.py", "--call-chains", "--elf",
           os.path.abspath(args.program), text="".join(f"{address:x}\n" for address in addresses))
    listing = output(args.brperf, "script", "-i", "perf.data", "--inline", "--no-demangle", "--full-source-path",
                     "-F", "ip,sym,srcline")
    chains = []
    for sample in listing.strip("\n").split("\n\n"):
        lines = [line.strip().removesuffix(" (inlined)") for line in sample.strip("\n").split("\n")]
        chains.append([(name.split(None, 1)[1], None if source.endswith("]") else place(*source.rsplit(":", 1)))
                       for name, source in zip(lines[::2], lines[1::2])])
    return chains


def comparable(chain, aliases):
    """Any name of the outermost function will do: we choose among aliases as perf does."""
    *inlined, (name, source) = chain
    name = name.replace("·", ".")  # Go's own table has the name in the source, and its linker writes a dot
    name = "the function" if name in aliases or name + ".abi0" in aliases else name
    return [(name, chain[0][1])] if args.stripped_go else [*inlined, (name, source)]


known = functions(reference)
# A stripped program has its functions where the reference has them.
here = functions(args.program) if output("nm", "--quiet", args.program) else known
moved = {name: start for start, (_, names) in known.items() for name in names}
pairs = [(start, start if here == known else moved[min(names)], size) for start, (size, names) in sorted(here.items())]
chance = random.Random(1)
picks = [(start, origin, chance.randrange(size))
         for start, origin, size in chance.choices(pairs, [size ** 0.5 for *_, size in pairs], k=args.count)]
addresses = [start + offset for start, _, offset in picks]
wrong = with_line = with_calls = 0
for (start, _, offset), expected, got in zip(picks, theirs(origin + offset for _, origin, offset in picks),
                                             ours(addresses), strict=True):
    address, aliases = start + offset, here[start][1]
    if args.stripped_go and not re.search(r"(\.go|\.s|>):", expected[0][1] or ""):
        continue
    with_line += expected[0][1] is not None
    with_calls += len(expected) > 1
    if comparable(expected, aliases) != comparable(got, aliases):
        wrong += 1
        if wrong <= 3:
            print(f"{address:#x}:\n  expected {expected}\n  got      {got}")
print(f"{wrong} of {len(addresses)} differ; {with_line} have a line, and {with_calls} inlined calls")
sys.exit(wrong > 0 or with_line < len(addresses) / 3 or with_calls < len(addresses) / 20)
