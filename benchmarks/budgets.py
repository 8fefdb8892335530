"""Start-up, scaling and memory. Each measurement runs in a process of its own. POSIX only.

python -m benchmarks.budgets [NAME...]
"""

import gc
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import sunlit
from benchmarks import scenes
from benchmarks.boxes import write_boxes
from sunlit import AreaLight, Diffuse, Mesh, Renderer, Scene, scale, translate
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.meshes import area_normals, unit_or_zero
from sunlit.pack.world import pack_scene
from tools.shapes import cube, sphere, write_obj

COMMAND = sys.executable, "-m", "sunlit"


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # Of whatever made the input.
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak(who: int = resource.RUSAGE_SELF) -> str:
    return (
        f"{resource.getrusage(who).ru_maxrss / (1e9 if sys.platform == 'darwin' else 1e6):.2f} GB"
    )


def nanoseconds_a_path(renderer: Renderer, **settings: int) -> float:
    runs = (renderer.render(**settings).stats for _ in range(3))
    return min(1e9 * stats.render_seconds / stats.paths for stats in runs)


def run_quietly(*arguments: object) -> None:
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)


def start_up() -> str:
    os.environ["SUNLIT_CACHE"] = "cache"
    studio = scenes.data_folder() / "scenes" / scenes.FILES["studio"]
    cold, *warm = (
        seconds(lambda: run_quietly("render", studio, "-w", 16, "--spp", 1)) for _ in range(4)
    )
    return f"the whole command on a tiny studio: {cold:.1f} s cold, {min(warm):.2f} s warm"


def large_obj() -> str:
    for rings in (8, 708):  # The small one gets the kernel compiled.
        write_obj(Path("ball.obj"), sphere(rings), "%.6f")
        taken = seconds(partial(run_quietly, "render", "ball.obj", "-w", 16, "--spp", 1))
    memory = peak(resource.RUSAGE_CHILDREN)
    return f"the whole command on 2 million triangles with UVs and normals: {taken:.1f} s, {memory}"


def many_meshes(suffix: str) -> str:
    """Each has a material of its own. The time is from the file to a framed camera."""
    for count in (100, 10_000):  # The small one gets the kernel compiled.
        path = write_boxes(Path(f"boxes{count}{suffix}"), count)
        taken = seconds(lambda: Renderer(sunlit.load(path), device="cpu").camera())  # noqa: B023
    return f"10,000 meshes and materials: {taken:.1f} s"


def own_bvh() -> str:
    packed = pack_scene(Scene(sphere(708)))
    return f"2 million triangles: {seconds(lambda: pack_bvh(packed, 0, with_triangles=True)):.1f} s"


def threads() -> str:
    """On a scene that learns, for most of its samples."""
    scene = scenes.load("dining-room")
    renderers = [Renderer(scene, device="cpu", threads=count) for count in (1, 2)]
    rounds = [[each.render(spp=256).stats.render_seconds for each in renderers] for _ in range(3)]
    return f"two against one on dining-room: {np.median([one / two for one, two in rounds]):.2f}x"


def triangles(millions: int) -> str:
    ball = sphere(round((millions * 1e6 / 4) ** 0.5))
    bumps = 1 + 0.05 * np.sin(40 * ball.positions).prod(axis=1, keepdims=True)
    scene = Scene(Mesh(ball.positions * bumps, ball.triangles))
    return _load_and_trace(scene)


def windows(copies: int) -> str:
    """`city`, with each window's light shared among smaller ones around it."""
    scene = scenes.load("city")
    random = np.random.default_rng(0)
    objects = []
    for mesh in scene.objects:
        if mesh.light:
            corners = np.repeat(mesh.positions[mesh.triangles], copies, axis=0)
            edges = corners - corners[:, :1]
            moved = corners[:, :1] + random.uniform(-0.5, 0.5, (len(edges), 1, 3)) @ edges
            # Each stands a little further out, or they would be measured as a stack of faces.
            heights = 0.01 * (np.arange(len(edges)) % copies)
            moved += (heights[:, None] * unit_or_zero(area_normals(corners)))[:, None]
            positions = np.reshape(moved + edges / copies**0.5, (-1, 3))
            triangles = np.arange(len(positions)).reshape(-1, 3)
            mesh = replace(mesh, positions=positions, triangles=triangles, normals=None, uvs=None)
        objects.append(mesh)
    return _load_and_trace(replace(scene, objects=objects))


def sparks(count: int) -> str:
    """Lights that fill a room's volume, which is the worst case for any tree."""
    random = np.random.default_rng(0)
    corners = (
        random.uniform(-1, 1, (count, 1, 3)) + random.normal(size=(count, 3, 3)) * 0.3 / count**0.5
    )
    cloud = Mesh(
        corners.reshape(-1, 3),
        np.arange(3 * count).reshape(-1, 3),
        None,
        None,
        Diffuse(0),
        AreaLight(9),
    )
    camera = sunlit.Camera(sunlit.look_at((0, 0, 1.4), (0, 0, 0)), 90)
    return _load_and_trace(Scene([cube(to_world=scale(1.5)), cloud], camera))


def _load_and_trace(scene: Scene) -> str:
    renderer = Renderer(scene, device="cpu")
    loading = renderer.render(width=8, spp=1).stats.load_seconds
    each = nanoseconds_a_path(renderer, width=240, spp=16)
    return f"load {loading:.2f} s, {peak()}, {each:.0f} ns a path"


def instances(device: str) -> str:
    ball = sphere(159)
    copies = [ball.moved(translate((3 * (i % 100), 0, 3 * (i // 100)))) for i in range(10_000)]
    stats = sunlit.render(Scene(copies), device=device, spp=1).stats
    return f"10,000 of 100,000 triangles: load {stats.load_seconds:.1f} s, {peak()}"


def further_view() -> str:
    renderer = Renderer(Scene(sphere(159)), device="cpu")
    extra = []
    for camera in renderer.orbit(9, width=512, height=512):
        start = time.perf_counter()
        sampling = renderer.render(camera=camera, spp=2).stats.render_seconds
        extra.append(time.perf_counter() - start - sampling)
    return f"512x512, beyond its samples: {1e3 * np.median(extra):.1f} ms"


MEASUREMENTS: dict[str, Callable[[], str]] = {
    "start-up": start_up,
    "obj": large_obj,
    "obj-meshes": partial(many_meshes, ".obj"),
    "gltf-meshes": partial(many_meshes, ".glb"),
    "bvh": own_bvh,
    "threads": threads,
    "1M-triangles": partial(triangles, 1),
    "10M-triangles": partial(triangles, 10),
    "4k-windows": partial(windows, 1),
    "40k-windows": partial(windows, 10),
    "4k-sparks": partial(sparks, 4000),
    "40k-sparks": partial(sparks, 40_000),
    "instances-cpu": partial(instances, "cpu"),
    "instances-opencl": partial(instances, "opencl"),
    "view": further_view,
}


def main() -> None:
    os.environ["SUNLIT_DATA"] = str(scenes.data_folder().resolve())
    names = sys.argv[1:] or [*MEASUREMENTS]
    if len(names) > 1:
        for name in names:
            subprocess.run([sys.executable, "-m", "benchmarks.budgets", name], check=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print(f"{names[0]}: {MEASUREMENTS[names[0]]()}", flush=True)


if __name__ == "__main__":
    main()
