# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: same-totals.py REPORT READER <OUTPUT

Holds each function's own time, as a format's reader gives it, against the lines of REPORT:
`report -q -t TAB --sort sym --show-total-period`.
"""
import re
import sys
import xml.etree.ElementTree as xml
from collections import Counter


def pprof(text):
    for flat, name in re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +\S+ +\S+%  (.*)$", text, re.M):
        yield name, int(flat)


def callgrind(text):
    for cost, name in re.findall(r"^ *([\d,]+) +[^:\n]*:(.*?)(?: \[/[^\]]*\])?$", text, re.M):
        yield name, int(cost.replace(",", ""))


def flame(text, weight_of):
    """A box's own time is what the boxes on top of it leave. Inlined code counts for its holder."""
    boxes = []
    for group in xml.fromstring(text).iterfind(".//{*}g[{*}title]"):
        rect = group.find("{*}rect")
        left, width, top = (float(rect.get(name)) for name in ("x", "width", "y"))
        boxes.append((top, left + width / 2, left, width, *weight_of(group.find("{*}title").text)))
    boxes = [box for box in boxes if box[4] is not None]
    for top, middle, _, _, name, weight in boxes:
        below = [box for box in boxes if box[0] > top and box[2] <= middle <= box[2] + box[3]]
        yield name, weight
        if below:
            yield min(below)[4], -weight


def our_title(title):
    name, inlined, milliseconds = re.fullmatch(r"(.*) \((inlined, )?([\d.]+) ms, \S+%\)", title).groups()
    return None if inlined else name, float(milliseconds) * 1e6


def their_title(title):
    name, count = re.fullmatch(r"(.*) \(([\d,]+) samples, \S+%\)", title).groups()
    return name, int(count.replace(",", ""))


def lines(text):
    for line in text.splitlines():
        weight, name = line.split("\t")
        yield name, float(weight)


READERS = {"pprof": pprof, "callgrind": callgrind, "lines": lines,
           "svg": lambda text: flame(text, our_title), "flamegraph": lambda text: flame(text, their_title)}


def plain(name):
    """The folded format has no way to hold a semicolon, and flamegraph.pl rounds brackets."""
    return name.translate(str.maketrans(";<>", ":()"))


expected, got = Counter(), Counter()
for line in open(sys.argv[1]):
    fields = line.rstrip("\n").split("\t")
    if len(fields) > 1 and not fields[-1].startswith("[.] 0x"):
        expected[plain(fields[-1][4:])] += int(fields[1])
for name, weight in READERS[sys.argv[2]](sys.stdin.read()):
    got[plain(name)] += weight
assert len(+expected) >= 2, expected
for name, weight in expected.items():
    # Rounding, and boxes too narrow to be drawn.
    assert abs(got[name] - weight) <= 2e-4 * sum(expected.values()), (name, weight, got)
