"""Time and memory of loading a large grid, and of making it ready to render.

    python -m benchmarks.volume_loading [--side 512]

Each file is loaded by a new process. Memory is how far its peak rises, in sizes of the grid.
"""

import argparse
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

MAX_SECONDS = 5
MAX_MEMORY = 2

_CHILD = """
import json, re, resource, sys, time
import sunlit
from sunlit.pack.world import pack_scene

def peak():
    if sys.platform == "linux":  # There, the other figure may be the parent's.
        return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

def pack(volume):
    return pack_scene(sunlit.Scene(volume, environment=None))

pack(sunlit.Volume([[[1.0]]], sunlit.Medium(1)))  # Whatever must be compiled.
before = peak()
start = time.perf_counter()
volume = sunlit.load_volume(sys.argv[1])
loaded = time.perf_counter() - start, peak() - before
packed = pack(volume)
print(json.dumps([*loaded, time.perf_counter() - start, peak() - before]))
"""


def cloud(side: int) -> np.ndarray:
    """With no empty cell, which is the worst case."""
    wave = 1.5 + np.sin(np.linspace(0, 20, side, dtype=np.float32))
    z, y, x = np.ix_(wave, wave, wave)
    return z * y * x


def write_vol(path: Path, values: np.ndarray) -> None:
    with path.open("wb") as file:
        file.write(struct.pack("<3sB5i6f", b"VOL", 3, 1, *values.shape[::-1], 1, 0, 0, 0, 1, 1, 1))
        values.tofile(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512)
    side = parser.parse_args().side
    size = 4 * side**3
    print("| File | Seconds to load | Memory | Seconds to load and pack | Memory | Passes |")
    print("|---|---|---|---|---|---|")
    for suffix, write in (".vol", write_vol), (".npy", np.save):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"cloud{suffix}")
            write(path, cloud(side))
            output = subprocess.check_output([sys.executable, "-c", _CHILD, path])
        loading, loaded, packing, packed = json.loads(output)
        is_within = packing < MAX_SECONDS and packed <= MAX_MEMORY * size
        cells = f"{loading:.1f}", f"{loaded / size:.2f}", f"{packing:.1f}", f"{packed / size:.2f}"
        print(f"| {suffix} | {' | '.join(cells)} | {'yes' if is_within else 'no'} |", flush=True)


if __name__ == "__main__":
    main()
