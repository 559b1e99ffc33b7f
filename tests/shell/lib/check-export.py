#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads exports back with Python's own parsers. The first argument names the check."""
import csv
import json
import math
import sqlite3
import sys
from collections import Counter

SUMS = ("count", "cycles", "timed_count", "squared_cycles", "mispredicts")
TEXTS = ("dso", "build_id", "symbol", "start", "end", "source", "cycles_source", "count_source",
         "modelled", "end_source", "source_path", "dso_path", "inlined")


def read_csv(path):
    def value(column, text):
        if not text:
            return None
        if column in TEXTS:
            assert text[0] not in "=+-@", f"a spreadsheet would run {text}"
            return text.removeprefix("'")
        assert text.replace(".", "", 1).isdigit(), f"{column} is not plain: {text}"
        return float(text)

    with open(path, newline="", encoding="utf-8") as file:
        rows = [{k: value(k, v) for k, v in row.items()} for row in csv.DictReader(file, strict=True)]
    assert rows, f"{path} has no rows"
    return rows


def equal(got, expected):
    assert got == expected, f"got {got}\nexpected {expected}"


def truth(path, truth_path):
    """The truth is in run-time addresses, of a program whose code lies in one page at 0x1000."""
    def address(text):
        return hex(0x1000 + int(text, 16) % 0x1000) if text != "0" else None

    with open(truth_path) as file:
        expected = {tuple(map(address, key.split("-"))): sums for key, sums in json.load(file).items()}
    columns = "count", "cycles", "counter_branch_instructions", "counter_branch_misses"
    equal({(row["start"], row["end"]): [row[c] for c in columns] for row in read_csv(path)}, expected)


def agree(csv_path, json_path, database):
    rows = read_csv(csv_path)
    with open(json_path, encoding="utf-8") as file:
        equal(json.load(file), rows)
    connection = sqlite3.connect(database)
    connection.row_factory = sqlite3.Row
    equal([{k: row[k] for k in rows[0]} for row in connection.execute("SELECT * FROM blocks")], rows)


def report(csv_path, table_path):
    """The table is that of report -v -t @."""
    with open(table_path) as file:
        lines = [line.lstrip("# ").rstrip("\n").split("@") for line in file if "@" in line]
    table = {row["Addresses"]: row for row in (dict(zip(lines[0], line)) for line in lines[1:])}
    rows = read_csv(csv_path)
    total = sum(row["cycles"] for row in rows)
    equal(len(rows), len(table))
    for row in rows:
        shown = table[f"{(row['start'] or '0x?')[2:]}-{row['end'][2:]}"]
        equal(shown["Sampled Cycles%"], f"{100 * row['cycles'] / total:.2f}%")
        equal(shown["Avg Cycles"].lstrip("~"), f"{row['avg_cycles']:.1f}")
        equal(float(shown["Count"]), row["count"])


def totals(paths):
    sums = Counter()
    for row in (row for path in paths for row in read_csv(path)):
        for column, value in row.items():
            if column in SUMS or column.startswith(("counter_", "saturated_")):
                sums[row["build_id"] or row["dso"], row["start"], row["end"], column] += value or 0
    return sums


def adds_up(whole, *parts):
    got, expected = totals([whole]), totals(parts)
    for key in got.keys() | expected.keys():
        assert math.isclose(got[key], expected[key]), f"{key}: {got[key]}, expected {expected[key]}"


def symbols(csv_path):
    print(*sorted({row["symbol"] for row in read_csv(csv_path) if row["symbol"]}), sep="\n")


globals()[sys.argv[1]](*sys.argv[2:])
