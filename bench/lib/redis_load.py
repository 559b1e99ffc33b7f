# SPDX-License-Identifier: GPL-2.0-or-later
"""A redis-server of our own, on loopback, under redis-benchmark."""

import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import catalog
import runs


def _wait_until(condition: Callable[[], bool], process: runs.Started) -> None:
    while not condition():
        if not process.running():
            sys.exit(f"{process.process.args!r} ended early:\n{process.finish().errors}")
        time.sleep(0.005)


def _free_port() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def _load(port: str, seconds: float) -> runs.Run:
    return runs.run([catalog.tool("redis-benchmark"), "-h", "127.0.0.1", "-p", port, "-q", "-c", "8",
                     "-P", "32", "-n", str(256 * max(1, round(seconds * 800))),
                     "-t", "set,incr,lpush,hset,lpop,rpush"])


def run(seconds: float, recorder: catalog.Command | None = None) -> runs.Run:
    """The time is the load's, the digest that of the data after it. @recorder gets -p and Ctrl-C."""
    port = _free_port()
    client = [catalog.tool("redis-cli"), "-h", "127.0.0.1", "-p", port]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        server = runs.Started([catalog.tool("redis-server"), "--bind", "127.0.0.1", "--port", port,
                               "--save", "", "--dir", folder, "--logfile", str(log)])
        try:
            _wait_until(lambda: log.exists() and "ready to accept" in log.read_text().lower(), server)
            attached = runs.Started([*recorder, "-p", str(server.process.pid)]) if recorder else None
            if attached:
                _wait_until(attached.has_spoken, attached)
            load = _load(port, seconds)
            if attached:
                attached.process.send_signal(signal.SIGINT)
                recorded = attached.finish()
                load.status, load.errors = load.status or recorded.status, load.errors + recorded.errors
            data = runs.run([*client, "eval", "return {redis.call('get', 'counter:__rand_int__'), "
                             "redis.call('llen', 'mylist'), redis.call('dbsize')}", "0"])
        finally:
            server.process.terminate()
            ended = server.finish()
    return runs.Run(load.status or data.status or ended.status, data.digest, load.errors + data.errors,
                    load.seconds, ended.cpu_seconds)
