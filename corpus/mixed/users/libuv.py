"""uvloop allocates handles and requests for libuv: sockets, children, signals and timers."""

import asyncio
import signal
import socket

import uvloop


async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write(await reader.read())
    await writer.drain()
    writer.close()


async def ask(port: int, size: int) -> int:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(bytes(size))
    writer.write_eof()
    answer = await reader.read()
    writer.close()
    return len(answer)


async def main() -> None:
    loop = asyncio.get_running_loop()
    async with await asyncio.start_server(echo, "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]
        print(await asyncio.gather(*(ask(port, 1 << bits) for bits in range(23))))

    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec("tr", "a-z", "A-Z", stdin=pipe, stdout=pipe)
    print(await child.communicate(b"child"))

    signalled = asyncio.Event()
    loop.add_signal_handler(signal.SIGUSR1, signalled.set)
    loop.call_later(0.01, signal.raise_signal, signal.SIGUSR1)
    print(await signalled.wait())

    # These run in libuv's pool of threads.
    print(await loop.getaddrinfo("localhost", 80, family=socket.AF_INET))
    print(await loop.getnameinfo(("127.0.0.1", 80), socket.NI_NUMERICHOST))


uvloop.install()
asyncio.run(main())
