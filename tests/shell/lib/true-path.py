# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds a software recording against the path that single-stepping gave, as objdump decodes it.

    true-path.py stacks PROGRAM STEPS TYPES PERF_DATA <output of script -F brstack
    true-path.py ranges PROGRAM STEPS <output of export --format csv --blocks range

TYPES is the branch types that the filter lets through, or "any". The recording's first counter,
if it has counters, is branch-instructions, and the second is instructions.
"""
import csv
import re
import struct
import subprocess
import sys
from collections import Counter, defaultdict, namedtuple

# @start, @branches and @instructions are of the range that ends in this taken branch.
Branch = namedtuple("Branch", "source target type start branches instructions")


def branch_type(text):
    words = re.sub(r"^((notrack|bnd|repz?|ds|cs) +)+", "", text).split()
    indirect = len(words) > 1 and words[1].startswith("*")
    if words[0].startswith("ret"):
        return "RET"
    if words[0].startswith("call"):
        return "IND_CALL" if indirect else "CALL"
    if words[0].startswith("jmp"):
        return "IND" if indirect else "UNCOND"
    return "COND" if words[0].startswith(("j", "loop")) else None


def taken_branches(program, steps):
    listing = subprocess.check_output(["objdump", "-d", "-w", program], text=True)
    code = {int(address, 16): (len(data.split()), branch_type(text))
            for address, data, text in re.findall(r"^ *(\w+):\t([^\t]+)\t(.*)", listing, re.M)}
    pcs = [int(line, 16) for line in open(steps)]
    path, start, branches, instructions = [], pcs[0], 0, 0
    for pc, after in zip(pcs, pcs[1:]):
        size, kind = code[pc]
        if not kind and after == pc:  # a string instruction takes a step for each element
            continue
        assert kind or after == pc + size
        branches, instructions = branches + bool(kind), instructions + 1
        if kind and (kind != "COND" or after != pc + size):
            path.append(Branch(pc, after, kind, start, branches, instructions))
            start, branches, instructions = after, 0, 0
    return path


def raw_counters(data):
    """For each sample, oldest entry first. The layout is that of perf_event_open(2)."""
    attrs, _, at, size = struct.unpack_from("4Q", data, 24)
    sample_type, read_format = struct.unpack_from("2Q", data, attrs + 24)
    if not struct.unpack_from("Q", data, attrs + 72)[0] >> 19 & 1:
        return None
    width = int(re.search(rb"branch_counter_width\0+.\0\0\0(\d+)", data[at + size:], re.S)[1])
    assert not sample_type & 0x420  # no call chain or raw data
    found, end = defaultdict(set), at + size
    while at < end:
        kind, _, length = struct.unpack_from("IHH", data, at)
        words = struct.unpack_from(f"{length // 8 - 1}Q", data, at + 8)
        at += length
        if kind != 9:
            continue
        i = bin(sample_type & 0x103cf).count("1")
        if sample_type & 0x10:
            times, each = bin(read_format & 3).count("1"), 1 + bin(read_format & 0x14).count("1")
            i += times + (1 + words[i] * each if read_format & 8 else each)
        nr = words[i]
        i += 1 + (struct.unpack_from("Q", data, attrs + 72)[0] >> 17 & 1)
        edges = tuple(words[i + 3 * n:i + 3 * n + 2] for n in reversed(range(nr)))
        packed = reversed(words[i + 3 * nr:i + 4 * nr])
        found[edges].add(tuple((c % (1 << width), (c >> width) % (1 << width)) for c in packed))
    return found, (1 << width) - 1


def filtered(path, types):
    """As on hardware, an entry's counters hold all that happened since the entry before it."""
    kept, branches, instructions = [], 0, 0
    for branch in path:
        branches, instructions = branches + branch.branches, instructions + branch.instructions
        if types == "any" or branch.type in types.split(","):
            kept.append(branch._replace(branches=branches, instructions=instructions))
            branches = instructions = 0
    return kept


def stacks(program, steps, types, recording):
    path = filtered(taken_branches(program, steps), types)
    edges = [branch[:3] for branch in path]
    places = defaultdict(list)
    for i, edge in enumerate(edges):
        places[edge].append(i)
    counters = raw_counters(open(recording, "rb").read())
    seen = Counter(tuple(re.findall(r"0x(\w+)/0x(\w+)/[^/]*/[^/]*/[^/]*/\d+/(\w*)", line)) for line in sys.stdin)
    for shown in filter(None, seen):
        stack = [(int(source, 16), int(target, 16), kind) for source, target, kind in reversed(shown)]
        starts = [i for i in places[stack[0]] if edges[i:i + len(stack)] == stack]
        if not starts:
            sys.exit(f"the program never takes this path (newest first): {shown}")
        if not counters:
            continue
        # What preceded the oldest entry is not in the stack, so its counters cannot be judged.
        true = {tuple((min(b.branches, counters[1]), min(b.instructions, counters[1]))
                      for b in path[i + 1:i + len(stack)]) for i in starts}
        recorded = counters[0][tuple(edge[:2] for edge in stack)]
        assert recorded
        for values in recorded:
            if values[1:] not in true:
                sys.exit(f"counters, oldest first, are\n{values[1:]}, not\n{true.pop()} in {shown}")
    covered = {(int(s, 16), int(t, 16), kind) for shown in seen for s, t, kind in shown}
    hot = {edge for edge, where in places.items() if len(where) >= max(3, len(path) / 100)}
    if not hot or hot - covered:
        print(f"{seen.total()} stacks, and none has these frequent branches: {hot - covered}")
        sys.exit(3)  # too few, though none is wrong


def ranges(program, steps):
    true = defaultdict(lambda: [0, 0, 0])
    for branch in taken_branches(program, steps):
        for i, value in enumerate((1, branch.branches, branch.instructions)):
            true[branch.start, branch.source][i] += value
    got = {(int(row["start"], 16), int(row["end"], 16)):
           [float(row[name]) for name in ("count", "counter_branch_instructions", "counter_instructions")]
           for row in csv.DictReader(sys.stdin)}
    wrong = [f"{start:#x}-{end:#x}: {got.get((start, end))}, not {true.get((start, end))}"
             for start, end in sorted(set(true) | set(got)) if got.get((start, end)) != true.get((start, end))]
    if wrong:
        sys.exit("\n".join(["count, branches and instructions differ:", *wrong]))


{"stacks": stacks, "ranges": ranges}[sys.argv[1]](*sys.argv[2:])
