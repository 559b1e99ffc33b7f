# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a hardware recording in which a program goes round some paths.

Usage: make-up-path.py BINARY BUILD-ID PART... >perf.data

A part 'N A>B:CYCLES ...' is N stacks that repeat those taken branches. CYCLES lead up to the branch,
and 200 means that it was mispredicted. A part 'N @A [TID]' is N samples of a clock. A and B are
labels in BINARY.labelled.
"""
import subprocess
import sys

import scene

binary, build_id, *parts = sys.argv[1:]
labels = {line.split()[2]: int(line.split()[0], 16)
          for line in subprocess.check_output(["nm", binary + ".labelled"], text=True).splitlines()}
data = scene.record(1, scene.struct.pack("<IIQQQ", scene.PID, scene.PID, scene.MAIN, 0x1000000, 0x1000)
                    + scene.padded(binary))
for part in parts:
    count, *steps = part.split()
    if steps[0][0] == "@":
        thread = scene.PID + int(steps[1] if steps[1:] else 0)
        data += int(count) * scene.sample(scene.CLOCK, thread, labels[steps[0][1:]], 1000000)
        continue
    path = [(labels[source], labels[target], int(cycles), 0)
            for source, target, cycles in (step.replace(">", ":").split(":") for step in steps)]
    # The oldest entry has no range, so it is one more than whole rounds.
    stack = path[-1:] + path * max(32 // len(path), 1)
    data += int(count) * scene.sample(scene.BRANCHES, scene.PID, path[-1][1], 1, stack)
scene.write(binary, build_id, data)
