"""Sunlit and its peers behind one call: render this seed, and say how long it took."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeAlias

import numpy as np
import platformdirs
from numpy.typing import NDArray

import sunlit
from benchmarks.export import export
from sunlit.images.reading import read_image

Render: TypeAlias = Callable[[int, int], tuple[NDArray[np.float32], float]]
"""From a seed and a sample count to a picture and its seconds."""

PEERS = {
    "Mitsuba": ("mitsuba", {"sampler": "ldsampler"}),
    "Mitsuba, multijitter": ("mitsuba", {"sampler": "multijitter"}),
    "Cycles": ("cycles", {"light_tree": True}),
    "Cycles, no light tree": ("cycles", {"light_tree": False}),
    "Cycles, guided": ("cycles", {"light_tree": True, "guiding": True}),
}

STRANDS = {
    "Cycles, round": ("cycles", {"light_tree": True, "strands": "THICK_LINEAR"}),
    "Cycles, ribbons": ("cycles", {"light_tree": True, "strands": "RIBBONS"}),
}
"""Further peers, for scenes with curves."""

BPY = "bpy==5.0.1"


@contextmanager
def start(name: str, scene: sunlit.Scene) -> Iterator[Render]:
    """`name` is one of `PEERS` or `STRANDS`, or else one of Sunlit's devices."""
    if peer := (PEERS | STRANDS).get(name):
        with _peer(*peer, lambda folder: export(scene, folder)) as render:
            yield render
        return
    renderer = sunlit.Renderer(scene, device=name)

    def render_here(seed: int, spp: int) -> tuple[NDArray[np.float32], float]:
        result = renderer.render(seed=seed, spp=spp)
        return result.rgb, result.stats.render_seconds

    yield render_here


def start_on_file(
    file: Path, width: int, height: int, sampler: str = "multijitter", variant: str = "llvm_ad_rgb"
) -> AbstractContextManager[Render]:
    """Mitsuba on a file of its own, with a box filter."""
    options: dict[str, object] = {"sampler": sampler, "size": [width, height], "variant": variant}
    return _peer("mitsuba", options, lambda _: file)


def start_mitsuba(scene: sunlit.Scene, variant: str) -> AbstractContextManager[Render]:
    options: dict[str, object] = {"sampler": "independent", "variant": variant}
    return _peer("mitsuba", options, lambda folder: export(scene, folder))


def script_of(program: str) -> Path:
    return Path(__file__).parent / "workers" / f"run_{program}.py"


@contextmanager
def _peer(
    program: str, options: dict[str, object], scene_in: Callable[[Path], Path]
) -> Iterator[Render]:
    python = blender_python() if program == "cycles" else sys.executable
    with tempfile.TemporaryDirectory() as folder:
        command = [python, script_of(program), scene_in(Path(folder)), json.dumps(options)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as worker:

            def render(seed: int, spp: int) -> tuple[NDArray[np.float32], float]:
                output = Path(folder) / "picture.exr"
                print(json.dumps([seed, spp, str(output)]), file=worker.stdin, flush=True)
                for line in worker.stdout or ():
                    if line.startswith("seconds "):
                        return read_image(output), float(line.split()[1])
                raise RuntimeError(f"{program} ended early")

            yield render


def blender_python() -> str:
    """bpy needs Python 3.11 and an older NumPy than Sunlit's, so it has its own environment."""
    if named := os.environ.get("SUNLIT_BPY_PYTHON"):
        return named
    home = Path(platformdirs.user_cache_dir("sunlit")) / BPY
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", BPY], check=True)
    return str(python)
