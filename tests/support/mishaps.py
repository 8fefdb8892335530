"""Things that can go wrong in a batch's child process."""

import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path

from sunlit.compiler import notices


def pid(beat):
    return os.getpid()


def leave(beat):
    os._exit(3)


def crash(beat):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse(beat):
    raise OSError("no room")


def hang(beat):
    Path("hanging").write_text(f"{os.getpid()}\n")
    time.sleep(600)


def hang_in_native_code(beat):
    sum(range(sys.maxsize))  # It holds the interpreter's lock.


def toil(beat):
    while True:
        beat()
        time.sleep(0.01)


def compile_slowly(beat):
    logging.getLogger("sunlit.compiler.native").info("Compiling")
    time.sleep(1)
    beat()


def wait_for_a_driver(seconds, beat):
    """Progress is reported meanwhile, as it is when a later kernel of a render is built."""

    def build():
        with notices.announcing("glass", "OpenCL"):
            started.set()
            time.sleep(seconds)

    started = threading.Event()
    driver = threading.Thread(target=build, daemon=True)
    driver.start()
    started.wait()
    while driver.is_alive():
        beat()
        time.sleep(0.01)


def hang_in_a_driver(beat):
    with notices.announcing("glass", "OpenCL"):
        time.sleep(600)
