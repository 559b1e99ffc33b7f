# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes a perf.data with samples at chosen addresses, to see how they are resolved.

Each line of standard input is a sample: IP [FROM/TO/CYCLES/COUNT]..., addresses in hex and the
newest branch first. With --elf they are that file's addresses, and it is mapped as a loader would.
"""
import argparse
import struct
import subprocess
import sys

PID = 4194000
PIE_BASE = 0x55550000
IP, TID, TIME, CALLCHAIN, PERIOD, BRANCH_STACK = 1, 2, 4, 1 << 5, 1 << 8, 1 << 11
BRANCH_ANY, BRANCH_COUNTERS = 1 << 3, 1 << 19
KERNEL, USER = 1, 2


def padded(text, to=8):
    data = text.encode(errors="surrogateescape") + b"\0"
    return data + bytes(-len(data) % to)


def string(text):
    return struct.pack("<I", len(padded(text, 64))) + padded(text, 64)


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def code_maps(path, name, page):
    listing = subprocess.check_output(["readelf", "-lW", path], text=True, env={"PATH": "/usr/bin:/bin"})
    bias = PIE_BASE if "type is DYN" in listing else 0
    maps = []
    for words in map(str.split, listing.splitlines()):
        if words[:1] == ["LOAD"] and any("E" in flags for flags in words[6:-1]):
            offset, address, _, size = (int(word, 16) for word in words[1:5])
            lead = address % page
            maps.append((bias + address - lead, -(-(lead + size) // page) * page, offset - lead, name))
    return bias, maps


def sample(number, line, bias, mode, with_chain, with_stack):
    ip, *entries = line.split()
    chain = [int(frame, 16) + bias for frame in ip.split(",")]
    body = struct.pack("<QIIQQ", chain[0], PID, PID, 10**9 + 1000 * number, 1)
    if with_chain:
        body += struct.pack(f"<Q{len(chain)}Q", len(chain), *chain)
    if with_stack:
        entries = [entry.split("/") for entry in entries]
        body += struct.pack("<Q", len(entries))
        for source, target, cycles, _ in entries:
            body += struct.pack("<QQQ", int(source, 16) + bias, int(target, 16) + bias, 2 | int(cycles) << 4)
        body += b"".join(struct.pack("<Q", int(entry[3])) for entry in entries)
    return record(9, mode, body)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", default="perf.data")
    parser.add_argument("--elf")
    parser.add_argument("--as", dest="name", help="the path that the recording gives for --elf")
    parser.add_argument("--page", type=int, default=4096)
    parser.add_argument("--map", nargs=4, action="append", default=[], metavar=("START", "SIZE", "PGOFF", "NAME"))
    parser.add_argument("--build-id", help="of the first map")
    parser.add_argument("--kernel", action="store_true")
    parser.add_argument("--call-chains", action="store_true", help="each IP may be followed by ',CALLER'...")
    parser.add_argument("--release", default="0.0-elsewhere")
    args = parser.parse_args()

    bias, maps = code_maps(args.elf, args.name or args.elf, args.page) if args.elf else (0, [])
    maps += [(*(int(number, 16) for number in words[:3]), words[3]) for words in args.map]
    mode, pid = (KERNEL, -1) if args.kernel else (USER, PID)
    lines = sys.stdin.read().splitlines()
    with_stack = any("/" in line for line in lines)

    data = record(3, 0, struct.pack("<ii", PID, PID) + padded("test"))
    for start, size, offset, name in maps:
        data += record(1, mode, struct.pack("<iiQQQ", pid, max(pid, 0), start, size, offset) + padded(name))
    data += b"".join(sample(number, line, bias, mode, args.call_chains, with_stack)
                     for number, line in enumerate(lines))

    features = {4: string(args.release), 6: string("x86_64")}
    if args.build_id:
        name = "[kernel.kallsyms]" if maps[0][3].startswith("[kernel.kallsyms]") else maps[0][3]
        features[2] = record(0, mode, struct.pack("<i24s", -1, bytes.fromhex(args.build_id)) + padded(name, 64))
    if with_stack:
        features[28] = struct.pack("<I", 2) + b"".join(
            map(string, ["branch_counter_nr", "4", "branch_counter_width", "2"]))

    fields = IP | TID | TIME | PERIOD | args.call_chains * CALLCHAIN | with_stack * BRANCH_STACK
    attr = struct.pack("<IIQQQ", 0, 96, 0, 1, fields).ljust(72, b"\0")
    attr += struct.pack("<Q", with_stack * (BRANCH_ANY | BRANCH_COUNTERS)).ljust(24 + 16, b"\0")
    start = 104 + len(attr)
    out = struct.pack("<8s8Q", b"PERFILE2", 104, len(attr), 104, len(attr), start, len(data), 0, 0)
    out += sum(1 << bit for bit in features).to_bytes(32, "little") + attr + data
    at = len(out) + 16 * len(features)
    for bit in sorted(features):
        out += struct.pack("<QQ", at, len(features[bit]))
        at += len(features[bit])
    with open(args.o, "wb") as file:
        file.write(out + b"".join(features[bit] for bit in sorted(features)))


main()
