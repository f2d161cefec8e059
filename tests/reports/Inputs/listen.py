"""listen.py dgram|stream|stuck SOCKET COMMAND...

Stands in for a syslog daemon while the command runs, and prints what it got, a record to a line.
"""

import contextlib
import socket
import subprocess
import sys
from pathlib import Path


def fill(path: str) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                sender.sendto(b"filler", path)


def main() -> None:
    kind, path, *command = sys.argv[1:]
    is_stream = kind == "stream"
    Path(path).unlink(missing_ok=True)
    with socket.socket(
        socket.AF_UNIX, socket.SOCK_STREAM if is_stream else socket.SOCK_DGRAM
    ) as log:
        log.bind(path)
        if is_stream:
            log.listen()
        if kind == "stuck":
            # One sender's own buffer may fill up before the queue does.
            for _ in range(8):
                fill(path)
        print("status", subprocess.run(command, timeout=60).returncode)
        log.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                record = (log.accept()[0] if is_stream else log).recv(4096).decode()
                print(record, end="" if is_stream else "\n")


main()
