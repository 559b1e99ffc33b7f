# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes a recording of a given size from a real one, by cutting or repeating its samples."""
import struct
from pathlib import Path
from typing import BinaryIO, Iterator

COMM, EXIT, SAMPLE, MMAP2, FINISHED_ROUND = 3, 4, 9, 10, 68
SAMPLE_IP, SAMPLE_IDENTIFIER = 1 << 0, 1 << 16
ROUND_SAMPLES = 1000
MAPS_PER_PROCESS = 10
FIRST_PID = 1 << 22
FIRST_ADDRESS = 1 << 40
MMAP2_NAME = 72


class Recording:
    """A perf.data of brperf's own: one sample layout, with pids and times, in this byte order."""

    def __init__(self, path: Path) -> None:
        self.data = path.read_bytes()
        attrs, _, self.start, size = struct.unpack_from("4Q", self.data, 24)
        self.end = self.start + size
        (sample_type,) = struct.unpack_from("Q", self.data, attrs + 24)
        self.pid_at = 8 + 8 * bin(sample_type & (SAMPLE_IP | SAMPLE_IDENTIFIER)).count("1")
        self.samples = [record for kind, record in self.records() if kind == SAMPLE]
        self.maps = [record for kind, record in self.records() if kind == MMAP2]

    def records(self) -> Iterator[tuple[int, bytes]]:
        at = self.start
        while at < self.end:
            kind, _, size = struct.unpack_from("IHH", self.data, at)
            yield kind, self.data[at:at + size]
            at += size

    def write_processes(self, file: BinaryIO, processes: int) -> None:
        """Gives each process the recorded one's name and maps, and more maps up to ten."""
        maps = list(self.maps)
        names = [record for kind, record in self.records() if kind == COMM]
        for spare in range(len(maps), MAPS_PER_PROCESS):
            maps.append(maps[0][:16] + struct.pack("2Q", spare << 12, 1 << 12) + maps[0][32:])
        for pid in range(FIRST_PID, FIRST_PID + processes):
            for record in names[-1:] + maps:
                file.write(record[:8] + struct.pack("2I", pid, pid) + record[16:])

    def new_map(self, number: int, time: int) -> tuple[int, bytes]:
        """Of a file of its own, and with its address. Every third replaces an earlier one."""
        address = FIRST_ADDRESS + ((number if number % 3 else number // 2) << 16)
        model = self.maps[0]
        name_end = model.index(0, MMAP2_NAME) // 8 * 8 + 8
        record = bytearray(model[:MMAP2_NAME] + (b"/absent/%d.so" % number).ljust(24, b"\0")
                           + model[name_end:])
        struct.pack_into("H", record, 6, len(record))
        struct.pack_into("3Q", record, 16, address, 1 << 15, 0)
        struct.pack_into("Q", record, MMAP2_NAME + 24 + 8, time)
        return address, bytes(record)

    def write_samples(self, file: BinaryIO, count: int, processes: int, maps: int) -> None:
        (time,) = struct.unpack_from("Q", self.samples[-1], self.pid_at + 8)
        for i in range(count):
            # Fewer than were recorded are taken evenly from the whole run.
            record = bytearray(self.samples[i * max(len(self.samples), count) // count
                                            % len(self.samples)])
            struct.pack_into("Q", record, self.pid_at + 8, time + 1000 * i)
            if processes:
                pid = FIRST_PID + i * processes // count
                struct.pack_into("2I", record, self.pid_at, pid, pid)
            if i < maps:
                address, mapping = self.new_map(i, time + 1000 * i)
                struct.pack_into("Q", record, self.pid_at - 8, address)
                file.write(mapping)
            file.write(record)
            if i % ROUND_SAMPLES == ROUND_SAMPLES - 1:
                file.write(struct.pack("IHH", FINISHED_ROUND, 0, 8))

    def write_features(self, file: BinaryIO) -> None:
        shift = file.tell() - self.end
        count = bin(int.from_bytes(self.data[72:104], "little")).count("1")
        for offset, size in struct.iter_unpack("2Q", self.data[self.end:self.end + 16 * count]):
            file.write(struct.pack("2Q", offset + shift, size))
        file.write(self.data[self.end + 16 * count:])

    def write(self, path: Path, samples: int, processes: int = 0, maps: int = 0) -> None:
        """With `processes`, the samples are dealt to so many copies of the recorded process.

        With `maps`, so many samples each follow a new map, and lie in it.
        """
        with path.open("wb") as file:
            file.write(self.data[:self.start])
            file.writelines(record for kind, record in self.records()
                            if kind not in (SAMPLE, EXIT, FINISHED_ROUND))
            self.write_processes(file, processes)
            self.write_samples(file, samples, processes, maps)
            size = file.tell() - self.start
            self.write_features(file)
            file.seek(48)
            file.write(struct.pack("Q", size))
