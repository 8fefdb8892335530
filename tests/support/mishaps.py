"""Things that can go wrong in a batch's child process."""

import os
import time


def chatter(beat):
    os.write(1, b"a library's noise\n")
    return "fine"


def crash(beat):
    os._exit(3)


def hang(beat):
    time.sleep(600)
