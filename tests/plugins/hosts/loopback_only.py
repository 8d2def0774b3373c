"""Runs a script, and ends the process before it can look up or reach any host but this one."""

import os
import runpy
import sys


def keep_to_loopback(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        print(f"The host bot tried to reach {host}", flush=True)
        os._exit(1)


sys.addaudithook(keep_to_loopback)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
