# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a recording of tests/workloads/scene.s, whose figures can be worked out by hand.

Usage: scene.py BINARY BUILD-ID >perf.data
"""
import struct
import sys

MAIN, WORK, LEFT, RIGHT, LIBRARY = 0x401000, 0x401040, 0x401100, 0x401110, 0x700000
PID, SECOND_TID = 4194000, 4194001
IP, TID, PERIOD, BRANCH_STACK, IDENTIFIER = 1, 2, 1 << 8, 1 << 11, 1 << 16
BRANCH_ANY, BRANCH_COUNTERS = 1 << 3, 1 << 19
BRANCHES, CLOCK = 1, 2


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def record(kind, body):
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def sample(event, tid, ip, period, stack=None):
    body = struct.pack("<QQIIQ", event, ip, PID, tid, period)
    if stack:
        body += struct.pack("<Q", len(stack))
        for source, target, cycles, _ in reversed(stack):
            body += struct.pack("<QQQ", source, target, (1 if cycles == 200 else 2) | cycles << 4)
        body += b"".join(struct.pack("<Q", entry[3]) for entry in reversed(stack))
    return record(9, body)


def round_trip(slow, callee):
    """Oldest first: source, target, cycles and branch instructions."""
    return [
        (MAIN + 0x1, WORK, 2, 1),
        (WORK + 0xB, WORK + 0x10, 3, 1),
        (WORK + 0x12, WORK + 0x6, 1, 1),
        (WORK + 0x12, WORK + 0x6, 200 if slow else 4, 2),
        (WORK + 0xB, WORK + 0x10, 2, 1),
        (WORK + 0x78, MAIN + 0x6, 20, 2),
        (MAIN + 0x6, callee, 1, 1),
        (callee, MAIN + 0x8, 1, 1),
        (MAIN + 0xA, MAIN + 0x1, 1, 1),
    ]


def records(binary):
    yield record(3, struct.pack("<II", PID, PID) + padded("scene"))
    yield record(3, struct.pack("<II", PID, SECOND_TID) + padded("second"))
    for start, offset, path in (MAIN, 0x1000, binary), (LIBRARY, 0, "/no/such/lib.so"):
        yield record(1, struct.pack("<IIQQQ", PID, PID, start, 0x1000, offset) + padded(path))
    for i in range(75):
        yield sample(BRANCHES, PID, WORK + 0x6, 1, round_trip(i < 10, LEFT))
    for _ in range(25):
        yield sample(BRANCHES, SECOND_TID, WORK + 0xD, 9, round_trip(False, RIGHT))
    for _ in range(20):
        yield sample(BRANCHES, PID, LIBRARY, 5, [(LIBRARY + 8, LIBRARY, 10, 1)] * 2)
    for i in range(10):
        yield sample(CLOCK, PID, WORK + (0x9 if i < 8 else 0x10), 1000)


def attr(kind, config, with_stack, id_at):
    fields = IP | TID | PERIOD | IDENTIFIER | with_stack * BRANCH_STACK
    head = struct.pack("<IIQQQ", kind, 96, config, 1, fields).ljust(72, b"\0")
    return head + struct.pack("<Q16xQQ", with_stack * (BRANCH_ANY | BRANCH_COUNTERS), id_at, 8)


def write(binary, build_id, data):
    caps = ["branch_counter_nr", "4", "branch_counter_width", "2"]
    features = {
        2: record(0, struct.pack("<i24s", -1, bytes.fromhex(build_id)) + padded(binary)),
        28: struct.pack("<I", 2) + b"".join(struct.pack("<I64s", 64, cap.encode()) for cap in caps),
    }
    attrs = attr(0, 4, True, 104) + attr(1, 0, False, 112)
    out = struct.pack("<8s8Q", b"PERFILE2", 104, 112, 120, len(attrs), 120 + len(attrs), len(data), 0, 0)
    out += sum(1 << bit for bit in features).to_bytes(32, "little")
    out += struct.pack("<QQ", BRANCHES, CLOCK) + attrs + data
    at = len(out) + 16 * len(features)
    for feature in features.values():
        out += struct.pack("<QQ", at, len(feature))
        at += len(feature)
    sys.stdout.buffer.write(out + b"".join(features.values()))


if __name__ == "__main__":
    write(*sys.argv[1:], b"".join(records(sys.argv[1])))
