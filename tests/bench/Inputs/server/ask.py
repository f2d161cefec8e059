"""Prints the greeting of the server at 127.0.0.1:$PORT."""

import os
import socket

with socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))) as connection:
    print(connection.makefile().read(), end="")
