"""Times the waits for the CPU's compiler: from an empty cache, and for one more kind of feature.

python -m benchmarks.compiling [FEATURE...]

Each figure comes from a new process, which loads `kitchen` and renders it. A feature's process
starts with a cache that has seen only the plain scene. A wait is the time by the clock during which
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

COLD_LIMIT = 6
FEATURE_LIMIT = 2
SPOT = 0.0, 1.2, 0.0


def with_ball(**fields: object) -> Callable[[sunlit.Scene], sunlit.Scene]:
    return lambda scene: scene.add(replace(sunlit.Box(SPOT, 0.3), **fields))


def with_light(light: object) -> Callable[[sunlit.Scene], sunlit.Scene]:
    return lambda scene: scene.add(light)


FEATURES = {
    "none": lambda scene: scene,
    "sheen": with_ball(material=sunlit.Principled(sheen_color=1)),
    "paper": with_ball(material=sunlit.Translucent()),
    "glass": with_ball(material=sunlit.Glass()),
    "noise": with_ball(material=sunlit.Diffuse(sunlit.Noise())),
    "bumps": with_ball(material=sunlit.Diffuse(height_map=sunlit.Checker())),
    "blend": with_ball(material=sunlit.Blend(sunlit.Diffuse(), sunlit.Mirror())),
    "wax": with_ball(material=sunlit.Principled(subsurface=1)),
    "sphere": lambda scene: scene.add(sunlit.Sphere(SPOT, 0.2)),
    "curves": lambda scene: scene.add(sunlit.Curves(np.eye(3), 0.01)),
    "motion": with_ball(motion=sunlit.translate((0.1, 0, 0))),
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


def main(features: list[str]) -> bool:
    print(f"{'':12} first picture   with learning")
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "plain")
        cold = in_new_process("none", plain)
        print(f"{'empty cache':12}{cold['first']:12.2f} s{cold['all']:14.2f} s", flush=True)
        holds = cold["all"] < COLD_LIMIT
        for feature in features:
            waits = in_new_process(feature, shutil.copytree(plain, Path(folder, feature)))
            print(f"+ {feature:10}{waits['first']:12.2f} s{waits['all']:14.2f} s", flush=True)
            holds &= waits["first"] < FEATURE_LIMIT
    return holds


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        sys.exit(not main(sys.argv[1:] or [*FEATURES][1:]))
