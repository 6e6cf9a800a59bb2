"""scenes.py NAME: one situation that the sampler must come through, or must describe. Prints "done" at its end.

A line that a test looks for ends in a comment with a name."""
import gc
import io
import json
import os
import sys
import threading
import time

from fake_gpu import run


def spin(seconds):
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass


def between_kernels(work, steps=4):
    for _ in range(steps):
        run(b"launch step; sync")
        work()
    run(b"launch step; sync")


def lines():
    def größe():
        for _ in range(3):
            text = (
                "a"
                "b"
            )
            time.sleep(0.05)  # sleeps
        return text

    for _ in range(5):
        run(b"launch left us=300")  # left
        run(b"launch both us=1000")  # both_short
        run(b"launch both us=3000")  # both_long
        run(b"sync")  # sync
        größe()
    run(b"launch left us=300")


def gil():
    sys.setswitchinterval(0.1)
    threading.Thread(target=spin, args=(60,), daemon=True).start()
    between_kernels(lambda: time.sleep(0.001))


def garbage():
    heap = [[] for _ in range(1500000)]
    between_kernels(gc.collect, 8)
    return heap


def allocations():
    def allocate():
        run(b"malloc bytes=2000000")  # allocates

    between_kernels(allocate, 300)


def forks():
    for _ in range(20):
        run(b"launch parent; sync")
        child = os.fork()
        if child == 0:
            spin(0.01)
            os._exit(0 if len(os.listdir("/proc/self/task")) == 1 and "perf_event" not in open("/proc/self/maps").read() else 1)
        assert os.waitpid(child, 0)[1] == 0


def threads():
    def work():
        run(b"launch short")
        spin(0.003)

    for _ in range(10):
        batch = [threading.Thread(target=work) for _ in range(40)]
        for thread in batch:
            thread.start()
        for thread in batch:
            thread.join()


def recursion():
    def dive(depth):
        return dive(depth - 1) if depth else between_kernels(lambda: time.sleep(0.15))

    sys.setrecursionlimit(5000)
    dive(3000)


def restless_top():
    """Generators inside generators, and quick recursion: the innermost frames never stand still."""
    records = [{"rows": [{"cells": [1, 2, {"text": "x"}]}] * 4}] * 200

    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def restless():
        until = time.perf_counter() + 1
        while time.perf_counter() < until:
            json.dump(records, io.StringIO())
            fibonacci(22)

    between_kernels(restless, 1)


def passing_code():
    """Each function's name gives its line."""
    run(b"launch first")
    for number in range(1, 60):
        exec("\n" * (number - 1) + f"def at_{number}(): time.sleep(0.012)\nat_{number}()", {"time": time})
    run(b"launch last")


def shutdown():
    def launch_for_good():
        while True:
            run(b"launch daemon; sync")

    for _ in range(3):
        threading.Thread(target=launch_for_good, daemon=True).start()
    time.sleep(0.3)


def load_batch():
    open("stuck", "w").close()
    time.sleep(600)  # hangs


def hang():
    for _ in range(40):
        run(b"launch step n=20; sync")
        spin(0.01)
    load_batch()


def leave_first_window():
    run(b"launch step n=20000 us=1; sync")
    between_kernels(lambda: time.sleep(0.02), 50)


def endless_allocation():
    leave_first_window()
    run(b"malloc bytes=100000000000")


def endless_kernel():
    leave_first_window()
    run(b"launch step wait=1")
    run(b"sync")  # endless


globals()[sys.argv[1]]()
print("done")
