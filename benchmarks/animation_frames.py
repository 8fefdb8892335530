"""What a frame costs beyond its samples, in rigid animations of a million triangles.

python -m benchmarks.animation_frames [SCENE...] [--width N] [--spp N] [--frames N] ...

Each scene is a glTF file, and goes through `render_animation` to PNG files. A frame's cost is the
mean time from its end to the next one's, less the time in which samples were traced. That leaves
posing, the stamp, the update, the search for photons, learning and the garbage collector. Writing
is timed apart, for it runs beside the next frame. The samples' own time is compared with that of
the same frame as a still. By default there is one sample more than a render takes before it learns.

With --update, frames come from `renderer.update(animation.at(time))` and `renderer.render()`.

With --processor-time, the clock is that of all this process's threads, which other programs hardly
disturb. Each frame is then written before the next begins.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import sunlit
from benchmarks.animated_model import Glb, turn
from benchmarks.updates import ball
from sunlit import Mesh
from sunlit.jobs.animation import runner
from sunlit.jobs.animation.storyboard import Storyboard
from sunlit.jobs.animation.targets import Targets
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.exposure import Exposure

SCENES: dict[str, Callable[[], list[Mesh]]] = {
    "one_mesh": lambda: [ball(1_000_000)],
    "500_parts": lambda: [ball(2000, seed) for seed in range(500)],
    "1000_instances": lambda: [ball(1000)] * 1000,
}
_WARM_UP = 4  # Frames. They load the scene, and compile for the first faces that touch.


def write_model(path: Path, meshes: list[Mesh], *, has_gloss: bool) -> None:
    """In a block over a floor, where each spins about its own axis and all drift sideways."""
    glb = Glb()
    random = np.random.default_rng(0)
    paints = [
        glb.material(random.uniform(0.1, 0.8, 3), 0.05 if has_gloss else 0.5) for _ in range(20)
    ]
    side = int(np.ceil(len(meshes) ** (1 / 3) - 1e-9))
    places = (np.array([*np.ndindex(side, side, side)]) + 0.5) * 3.6 / side + (-1.8, 0, -1.8)
    stored: dict[int, int] = {}
    parts = []
    for number, (mesh, place) in enumerate(zip(meshes, places, strict=False)):
        if id(mesh) not in stored:
            stored[id(mesh)] = glb.mesh(mesh, paints[number % len(paints)])
        size = [1.5 / side] * 3
        parts.append(glb.add("nodes", mesh=stored[id(mesh)], translation=[*place], scale=size))
        axis = random.normal(size=3)
        turns = [turn(axis, 120 * step) for step in range(4)]
        glb.channel(parts[-1], "rotation", "LINEAR", range(4), turns)
    glb.channel(glb.root(children=parts), "translation", "LINEAR", [0, 3], [[0, 0, 0], [1, 0, 0]])
    floor = Mesh([[-6, 0, -6], [-6, 0, 6], [6, 0, 6], [6, 0, -6]], [[0, 1, 2], [0, 2, 3]])
    glb.root(mesh=glb.mesh(floor, glb.material((0.5, 0.5, 0.5))))
    if has_gloss:
        glb.json["extensions"] = {
            "KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 60}]}
        }
        glb.root(translation=[3, 7, 4], extensions={"KHR_lights_punctual": {"light": 0}})
    glb.camera((2, 4, 9), (0.5, 1.5, 0))
    glb.write(path)


class _Waiting(ThreadPoolExecutor):
    def submit(self, *arguments: Any) -> Future[Any]:
        wait([future := super().submit(*arguments)])
        return future


@contextmanager
def timing(
    owner: Any, name: str, clock: Callable[[], float]
) -> Iterator[list[tuple[float, float]]]:
    """The start and the end of each call of a method."""
    calls = []
    method = getattr(owner, name)

    def timed(*arguments: Any) -> Any:
        start = clock()
        value = method(*arguments)
        calls.append((start, clock()))
        return value

    with mock.patch.object(owner, name, timed):
        yield calls


def measure(
    animation: sunlit.Animation, shutter: float, options: argparse.Namespace
) -> list[float]:
    """Milliseconds beyond the samples, of the samples, of those of a still, and of writing."""
    clock = time.process_time if options.processor_time else time.perf_counter
    writer = _Waiting if options.processor_time else ThreadPoolExecutor
    settings = {"width": options.width, "spp": options.spp}
    frames = range(_WARM_UP + options.frames)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(runner, "ThreadPoolExecutor", writer),
        timing(Targets, "save", clock) as saves,
        timing(Exposure, "fill", clock) as fills,
    ):
        sunlit.render_animation(
            animation, folder, frames=frames, shutter=shutter, device=options.device,
            progress=False, **settings,
        )  # fmt: skip
    ends = np.array([start for start, _ in saves])[_WARM_UP - 1 :]
    starts, stops = np.transpose(fills)
    sampling = np.histogram(starts, ends, weights=stops - starts)[0]
    beyond = np.diff(ends) - sampling
    [scene] = Storyboard(animation, RenderOptions(settings), None, shutter).take(frames[-1]).slices
    still = sunlit.Renderer(scene, device=options.device)
    still.render(spp=1, progress=False)
    with timing(Exposure, "fill", clock) as fills:
        still.render(spp=options.spp, progress=False)
    writing = np.diff(saves).ravel()[_WARM_UP - 1 : -1]
    beyond -= writing * options.processor_time
    columns = beyond, sampling, [np.diff(fills).sum()], writing
    return [1e3 * statistics.fmean(each) for each in columns]


def measure_updates(animation: sunlit.Animation, options: argparse.Namespace) -> list[float]:
    """The first two figures of `measure`, for a loop of one's own."""
    clock = time.process_time if options.processor_time else time.perf_counter
    renderer = sunlit.Renderer(animation.at(0), device=options.device)
    rows = []
    for frame in range(_WARM_UP + options.frames):
        with timing(Exposure, "fill", clock) as fills:
            start = clock()
            renderer.update(animation.at(frame / animation.fps))
            renderer.render(width=options.width, spp=options.spp, progress=False)
            whole = clock() - start
        sampling = np.diff(fills).sum()
        rows.append((whole - sampling, sampling))
    return [*1e3 * np.mean(rows[_WARM_UP:], axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--width", type=int, default=800)
    parser.add_argument("--spp", type=int, default=17)
    parser.add_argument("--frames", type=int, default=5)
    parser.add_argument("--shutter", type=float, action="append")
    parser.add_argument("--gloss", action="store_true", help="under a point light, for photons")
    parser.add_argument("--processor-time", action="store_true")
    parser.add_argument("--update", action="store_true")
    options = parser.parse_args()
    print("| Scene | Shutter | Beyond samples, ms | Samples, ms | As a still, ms | Writing, ms |")
    print(f"|{'---|' * 6}")
    for name in options.scenes or SCENES:
        with tempfile.TemporaryDirectory() as folder:
            write_model(path := Path(folder, "model.glb"), SCENES[name](), has_gloss=options.gloss)
            animation = sunlit.load_animation(path)
        for shutter in [0] if options.update else options.shutter or (0, 0.5):
            if options.update:
                figures = measure_updates(animation, options)
            else:
                figures = measure(animation, shutter, options)
            cells = " | ".join(f"{each:.0f}" for each in figures)
            print(f"| {name} | {shutter} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
