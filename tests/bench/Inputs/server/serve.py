"""Greets each connection to 127.0.0.1:$PORT, and holds far more memory than its client."""

import contextlib
import os
import socket

ballast = b"x" * (100 << 20)
with socket.create_server(("127.0.0.1", int(os.environ["PORT"]))) as server:
    while True:
        connection, _ = server.accept()
        with connection, contextlib.suppress(ConnectionError):
            connection.sendall(b"hello\n")
