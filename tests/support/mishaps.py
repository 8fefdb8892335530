"""Things that can go wrong in a batch's child process."""

import ctypes
import logging
import os
import signal
import time
from pathlib import Path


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
    ctypes.PyDLL(None).sleep(600)  # It holds the interpreter's lock.


def toil(beat):
    while True:
        beat()
        time.sleep(0.01)


def compile_slowly(beat):
    logging.getLogger("sunlit.compiler.native").info("Compiling")
    time.sleep(1)
    beat()
