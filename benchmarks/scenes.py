"""The benchmark scenes, and the measure of a renderer on them."""

import os
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sunlit
from sunlit.scene.overrides import override

FILES = {
    "studio": "kazen/parameters/r0.5_c1.xml",
    "cornell": "bench/cornell/scene.xml",
    "city": "bench/city/scene.xml",
    "sun": "bench/sun/scene.xml",
    "room": "bench/room/scene.xml",
}


def data_folder() -> Path:
    if not os.environ.get("SUNLIT_DATA"):
        sys.exit("Set SUNLIT_DATA to the folder that holds the benchmark scenes.")
    return Path(os.environ["SUNLIT_DATA"])


def load(name: str) -> sunlit.Scene:
    scene = sunlit.load(data_folder() / "scenes" / FILES[name])
    return override(scene, width=480 if name == "studio" else None, filter="box", max_depth=8)[0]


def relative_variance(pictures: list[NDArray[np.float32]]) -> float:
    """The variance across seeds over (mean² + 0.01), averaged without the highest 0.1%."""
    stack = np.array(pictures, np.float64)
    values = np.sort(stack.var(axis=0, ddof=1) / (stack.mean(axis=0) ** 2 + 0.01), axis=None)
    return float(values[: round(0.999 * len(values))].mean())
