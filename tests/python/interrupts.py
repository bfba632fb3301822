"""Ctrl-C, sent to this process."""

import os
import signal
import threading
import time
from contextlib import contextmanager


@contextmanager
def ctrl_c_held_down(ignored):
    """Yields the times at which Python noticed SIGINT. After ignoring some, it raises KeyboardInterrupt once.

    A call that kept the GIL, or never ran the signal handlers, would have them run just once, after its end.
    """
    noticed, done = [time.monotonic()], threading.Event()

    def handler(*_):
        noticed.append(time.monotonic())
        if len(noticed) == ignored + 2:
            raise KeyboardInterrupt

    def press():
        while not done.wait(0.02):
            os.kill(os.getpid(), signal.SIGINT)

    previous, thread = signal.signal(signal.SIGINT, handler), threading.Thread(target=press)
    thread.start()
    try:
        yield noticed
    finally:
        done.set()
        thread.join()
        signal.signal(signal.SIGINT, previous)
