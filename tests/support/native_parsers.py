"""Stand-ins for native parsers, which a child process can import."""

import ctypes
import os
import sys
import time
import warnings

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.folders import Folder
from sunlit.files.sources import reading
from sunlit.formats.isolation import scratch_folder


def parse(path):
    """Do what the file says."""
    with reading(path, 1000) as file:
        order = file.read().decode()
    print("chatter")
    os.write(2, b"more chatter")
    match order:
        case "segfault":
            ctypes.string_at(0)
        case "litter":
            with scratch_folder() as folder:
                path.write_text(folder)
                os.abort()
        case "abort":
            os.abort()
        case "exit":
            os._exit(0)
        case "hang":
            path.with_suffix(".pid").write_text(str(os.getpid()))
            sum(range(sys.maxsize))  # It keeps the interpreter's lock.
        case "eat":
            bytearray(8 << 30)
        case "nibble":
            held = b"x" * (1100 << 20)
            time.sleep(len(held))
        case "doze":
            path.with_suffix(".pid").write_text(str(os.getpid()))
            time.sleep(600)
        case "throw":
            raise RuntimeError("bad chunk")
        case "refuse":
            raise SceneError(f"{path}: line 3 is wrong")
        case "warn":
            warnings.warn("a caveat", SceneWarning, stacklevel=1)
            Folder(path.parent).find("wood.png")
    return order, os.getpid()
