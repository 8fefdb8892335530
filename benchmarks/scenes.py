"""The benchmark scenes, and the measure of a renderer on them."""

import os
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sunlit
from sunlit.images.reading import read_image
from sunlit.scene.overrides import override

REAL = (
    "kitchen",
    "living-room",
    "dining-room",
    "staircase",
    "coffee",
    "veach-ajar",
    "veach-bidir",
    "veach-mis",
)
"""Mitsuba's own files, each with a reference."""

FILES = {
    "studio": "kazen/parameters/r0.5_c1.xml",
    "cornell": "bench/cornell/scene.xml",
    "city": "bench/city/scene.xml",
    "sun": "bench/sun/scene.xml",
    "room": "bench/room/scene.xml",
}
"""Simple scenes, which can be exported to Cycles too."""


def data_folder() -> Path:
    if not os.environ.get("SUNLIT_DATA"):
        sys.exit("Set SUNLIT_DATA to the folder that holds the benchmark scenes.")
    return Path(os.environ["SUNLIT_DATA"])


def file_of(name: str) -> Path:
    return data_folder() / "scenes" / FILES.get(name, f"mitsuba/{name}/scene.xml")


def reference_of(name: str) -> NDArray[np.float32] | None:
    return None if name in FILES else read_image(file_of(name).with_name("reference.exr"))


def samples_of(name: str) -> int:
    return 64 if name in FILES else 256


def load(name: str) -> sunlit.Scene:
    scene = sunlit.load(file_of(name))
    if (reference := reference_of(name)) is not None:
        height, width, _ = reference.shape
        return override(scene, width=width, height=height, filter="box")[0]
    return override(scene, width=480 if name == "studio" else None, filter="box", max_depth=8)[0]


def relative_variance(
    pictures: list[NDArray[np.float32]], reference: NDArray[np.float32] | None = None
) -> float:
    """The variance across seeds over (reference² + 0.01), averaged without the highest 0.1%.

    Without a reference, the seeds' mean stands in.
    """
    stack = np.array(pictures, np.float64)
    truth = stack.mean(axis=0) if reference is None else reference
    values = np.sort(stack.var(axis=0, ddof=1) / (truth**2 + 0.01), axis=None)
    return float(values[: round(0.999 * len(values))].mean())
