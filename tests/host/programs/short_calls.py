"""short_calls.py SECONDS: calls that last tens of nanoseconds. A function only ever calls those whose names
start with its own, from the line with the callee's name. Any other stack is torn."""
import atexit
import sys
import threading
import time

from fake_gpu import run


def a_x():
    return 1


def a_y():
    yield 1
    yield 2


def a():
    a_x()
    sum(a_y())


def b_x_x(value):
    return value


def b_x():
    return min(1, 2, key=b_x_x)


def b():
    b_x()


def c():
    time.sleep(0.3)


def main():
    run(b"launch first; sync")
    c()  # Perhaps no other call is ever caught.
    until = time.perf_counter() + float(sys.argv[1])
    while time.perf_counter() < until:
        for _ in range(1000):
            a()
            b()
    run(b"launch last; sync")


# As some installed packages do, which Python loads unasked: the samples then also hold other files' frames.
atexit.register(threading.Event().wait, 0.1)
main()
