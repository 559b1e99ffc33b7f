# SPDX-License-Identifier: GPL-2.0-or-later
"""The programs of bench/safety and bench/overhead, whether the recorder starts them or attaches."""

import argparse
import functools
from collections.abc import Callable, Iterator, Sequence

import catalog
import redis_load
import runs

# Given a recorder's command line, or None for a native run.
Runner = Callable[[catalog.Command | None], runs.Run]


def _started(command: catalog.Command, recorder: catalog.Command | None) -> runs.Run:
    return runs.run([*recorder, "--", *command] if recorder else command)


def chosen(parser: argparse.ArgumentParser, args: argparse.Namespace,
           more: Sequence[str] = ()) -> Iterator[tuple[str, Runner]]:
    runs.check_names(parser, args.programs, [*catalog.PROGRAMS, "redis"])
    for name in args.programs or [*catalog.EVERYDAY, "redis", *more]:
        try:
            if name == "redis":
                catalog.tool("redis-server")
                yield name, functools.partial(redis_load.run, args.seconds)
            else:
                yield name, functools.partial(_started, catalog.command(name, args.seconds))
        except catalog.Missing as missing:
            print(f"{name}: left out, {missing}")
