"""Run a command for at most so many seconds, then print its wall time, CPU time and peak memory.

A process starts with its parent's peak memory as its own, so the parent must be as small as this one.
"""

import resource
import signal
import subprocess
import sys
import time

if __name__ == "__main__":
    limit, *command = sys.argv[1:]
    start = time.perf_counter()
    with subprocess.Popen(command) as process:
        signal.signal(signal.SIGALRM, lambda *_: process.kill())  # `wait` with a timeout would poll
        signal.alarm(int(limit))
    seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\n{seconds} {used.ru_utime + used.ru_stime} {peak} {process.returncode}")
