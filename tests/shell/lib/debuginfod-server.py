# SPDX-License-Identifier: GPL-2.0-or-later
"""Serves the folder in argv[1] on loopback, and writes its port to argv[2] and each request to stderr.

A file FOLDER/silent makes it answer nothing, and FOLDER/slow pause in the middle of each answer.
"""
import functools
import http.server
import os
import sys
import time


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        print(self.path, file=sys.stderr, flush=True)
        while os.path.exists(sys.argv[1] + "/silent"):
            time.sleep(0.05)
        super().do_GET()

    def copyfile(self, source, output):
        output.write(source.read(1000))
        if os.path.exists(sys.argv[1] + "/slow"):
            time.sleep(1.5)
        output.write(source.read())

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=sys.argv[1]))
with open(sys.argv[2], "w") as file:
    print(server.server_port, file=file)
server.serve_forever()
