#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: on-descriptor.py terminal|socket INPUT COMMAND...

Runs COMMAND with 0, 1 and 2 on a new terminal or socket, on which INPUT waits. Prints its output.
"""
import fcntl
import os
import socket
import struct
import subprocess
import sys
import termios

kind, text, *command = sys.argv[1:]
if kind == "terminal":
    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    modes[1] &= ~termios.ONLCR
    modes[3] &= ~termios.ECHO
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))
    os.write(ours, text.encode())
else:
    near, far = socket.socketpair()
    near.sendall(text.encode())
    near.shutdown(socket.SHUT_WR)
    ours, theirs = near.detach(), far.detach()


def take_terminal():
    if kind == "terminal":
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)


child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs,
                         start_new_session=True, preexec_fn=take_terminal)
os.close(theirs)
try:
    while data := os.read(ours, 65536):
        sys.stdout.buffer.write(data)
except OSError:
    pass  # how a terminal tells its end
sys.exit(child.wait())
