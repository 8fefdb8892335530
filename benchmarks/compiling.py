"""Times the waits for the CPU's compiler: from an empty cache, and for one more kind of feature.

python -m benchmarks.compiling [FEATURE...]

Each figure is the median of three new processes, which load `kitchen` and render it. A feature's
start with a cache that has seen only the plain scene. A wait is the time by the clock during which
any compile is under way, those for packing the scene too.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

import sunlit
from benchmarks import scenes
from sunlit.compiler import notices

RUNS = 3
COLD_LIMIT = 6
FEATURE_LIMIT = 2
SPOT = 0.0, 1.2, 0.0


def with_box(**fields: object) -> Callable[[sunlit.Scene], sunlit.Scene]:
    return lambda scene: scene.add(replace(sunlit.Box(SPOT, 0.3), **fields))


def with_light(light: object) -> Callable[[sunlit.Scene], sunlit.Scene]:
    return lambda scene: scene.add(light)


FEATURES = {
    "none": lambda scene: scene,
    "sheen": with_box(material=sunlit.Principled(sheen_color=1)),
    "paper": with_box(material=sunlit.Translucent()),
    "glass": with_box(material=sunlit.Glass()),
    "noise": with_box(material=sunlit.Diffuse(sunlit.Noise())),
    "bumps": with_box(material=sunlit.Diffuse(height_map=sunlit.Checker())),
    "blend": with_box(material=sunlit.Blend(sunlit.Diffuse(), sunlit.Mirror())),
    "wax": with_box(material=sunlit.Principled(subsurface=1)),
    "sphere": lambda scene: scene.add(sunlit.Sphere(SPOT, 0.2)),
    "curves": lambda scene: scene.add(sunlit.Curves(np.eye(3), 0.01)),
    "motion": with_box(motion=sunlit.translate((0.1, 0, 0))),
    "lamp": with_light(sunlit.PointLight((0, 2, 0), 1)),
    "sky": lambda scene: replace(scene, environment=sunlit.Environment(1)),
    "haze": lambda scene: replace(scene, medium=sunlit.Medium(0, 0.02)),
}


def measure(feature: str) -> dict[str, float]:
    """The waits until a first picture, and until a render of 256 samples has begun to learn."""
    spans = []
    announcing = notices.announcing

    @contextmanager
    def timed(subject: str, device: str) -> Iterator[None]:
        start = time.perf_counter()
        with announcing(subject, device):
            yield
        spans.append((start, time.perf_counter()))

    def waited() -> float:
        starts, ends = np.array(sorted(spans) or [(0, 0)]).T
        earlier = np.maximum.accumulate([0, *ends[:-1]])
        return float((ends - np.maximum(starts, earlier)).clip(min=0).sum())

    notices.announcing = timed
    renderer = sunlit.Renderer(FEATURES[feature](scenes.load("kitchen")), device="cpu")
    renderer.render(spp=1, width=160)
    first = waited()
    renderer.render(spp=256, progress=lambda progress: progress.fraction > 0.08)
    return {"first": first, "all": waited()}


def in_new_process(feature: str, cache: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.compiling", "--measure", feature]
    environment = os.environ | {"SUNLIT_CACHE": str(cache)}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    return json.loads(done.stdout)


def measure_all(features: list[str]) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "plain")
        waits = {"none": in_new_process("none", plain)}
        for name in features:
            waits[name] = in_new_process(name, shutil.copytree(plain, Path(folder, name)))
    return waits


def main(features: list[str]) -> bool:
    runs = [measure_all(features) for _ in range(RUNS)]
    print(f"{'':12}{'first picture':>24}{'with learning':>24}")
    holds = True
    for name in runs[0]:
        columns = [sorted(run[name][until] for run in runs) for until in ("first", "all")]
        cells = [f"{np.median(each):.2f} s ({each[0]:.2f} to {each[-1]:.2f})" for each in columns]
        title = "empty cache" if name == "none" else f"+ {name}"
        print(f"{title:12}{cells[0]:>24}{cells[1]:>24}")
        holds &= np.median(columns[0]) < (COLD_LIMIT if name == "none" else FEATURE_LIMIT)
    return holds


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        sys.exit(not main(sys.argv[1:] or [*FEATURES][1:]))
