"""Threads, subprocesses, a pool of forks, and modules that are loaded late."""

import asyncio
import ctypes
import multiprocessing
import os
import pwd
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor


def echo(number: int) -> int:
    assert threading.get_native_id() != os.getpid()
    return int(subprocess.check_output(["echo", str(number)]))


with ThreadPoolExecutor(4) as threads:
    assert sum(threads.map(echo, range(20))) == sum(range(20))
with multiprocessing.Pool(2) as forks:
    assert forks.map(abs, [-1, -2]) == [1, 2]
asyncio.run(asyncio.sleep(0.01))
assert ctypes.CDLL("libgomp.so.1").omp_get_num_procs() > 0
assert pwd.getpwuid(0).pw_name == "root" and len(os.urandom(8)) == 8
print("done")
