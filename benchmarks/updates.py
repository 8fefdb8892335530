"""The time from an edit to its first picture, in scenes of 2 million triangles.

python -m benchmarks.updates [SCENE...] [--device NAME] [--width N] [--prepared] [--no-check]

An edit is made several times, with other values. The first is on a renderer that has only loaded
the scene and rendered it once. All kernels are compiled beforehand. The last picture of each edit
is compared with that of a fresh load.
"""

import argparse
import gc
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

import sunlit
from benchmarks import scenes
from sunlit import (
    AreaLight,
    Box,
    Camera,
    Diffuse,
    Environment,
    Glass,
    Mesh,
    Plastic,
    Rectangle,
    Renderer,
    Scene,
    look_at,
    rotate,
    scale,
    translate,
)
from tools.shapes import sphere

Edit = Callable[[Scene, int], Scene]
"""Gets the scene as it was loaded, and the number of the try, from 1."""

TRIES = 5
UP = 0, 1, 0


def ball(triangles: int, seed: int = 0) -> Mesh:
    """Bumpy, with arrays of its own."""
    mesh = sphere(round((triangles / 4) ** 0.5))
    bumps = 1 + 0.03 * np.sin(9 * mesh.positions + seed).prod(axis=1, keepdims=True)
    return replace(mesh, positions=mesh.positions * bumps, triangles=mesh.triangles + 0)


def on_a_floor(subjects: list[Mesh]) -> Scene:
    """With a box that stands on the floor, a glass, a lamp and a sky."""
    glass = ball(5000).moved(translate((-2, 0.45, 2.4)) @ scale(0.4))
    objects = [
        Rectangle(size=12, normal=UP, material=Diffuse(name="floor")),
        Box((2, 0.3, 2.4), 0.6, material=Diffuse((0.7, 0.2, 0.1)), name="box"),
        replace(glass, material=Glass(name="glass"), name="bauble"),
        Rectangle((0, 6, 1), 3, (0, -1, 0), light=AreaLight(6), name="lamp"),
        *subjects,
    ]
    camera = Camera(look_at((1, 4, 9), (0, 1, 0)), fov=45, width=1280, height=720)
    return Scene(objects, camera, environment=Environment(0.2))


def in_a_grid(meshes: list[Mesh]) -> list[Mesh]:
    side = int(np.ceil(len(meshes) ** (1 / 3)))
    places = (np.array([*np.ndindex(side, side, side)]) + 0.5) * 3.6 / side + (-1.8, 0, -1.8)
    paints = [Diffuse((0.3, 0.4, 0.2 + 0.6 * n / 50), name=f"paint {n}") for n in range(50)]
    paints[-1] = Glass()
    return [
        replace(
            each.moved(translate(place) @ scale(1.4 / side)),
            material=replace(paints[0], name="paint") if number == 0 else paints[number % 50],
            name="subject" if number == 0 else "",
        )
        for number, (each, place) in enumerate(zip(meshes, places[::-1], strict=False))
    ]


def one_mesh() -> Scene:
    mesh = ball(2_000_000).moved(translate((0, 1.6, 0)) @ scale(1.5))
    return on_a_floor([replace(mesh, material=Diffuse(name="paint"), name="subject")])


def many_meshes() -> Scene:
    return on_a_floor(in_a_grid([ball(4000, seed) for seed in range(500)]))


def instances() -> Scene:
    return on_a_floor(in_a_grid([ball(2000)] * 1000))


def unframed() -> Scene:
    """With the automatic camera, light and ground."""
    return Scene([each for each in one_mesh().objects[1:] if not each.light], ground=True)


def kitchen() -> Scene:
    """1.4 million triangles. Its largest mesh is the subject."""
    scene = sunlit.load(scenes.data_folder() / "scenes/mitsuba/kitchen/scene.xml")
    order = np.argsort([len(each.triangles) for each in scene.objects]).tolist()
    lamp = next(index for index, each in enumerate(scene.objects) if each.light)
    for name, index in ("subject", order[-1]), ("box", order[len(order) // 2]), ("lamp", lamp):
        scene = scene.edit(index, name=name)
    return scene


def shelled() -> Scene:
    """The kitchen as a glTF model might have it: one-sided, and with no camera or light."""
    paint = Diffuse(one_sided=True)
    return Scene([replace(each, material=paint) for each in kitchen().objects if not each.light])


def _repaint(scene: Scene, step: int) -> Scene:
    return scene.edit("box", material=Diffuse((0.1 * step, 0.5, 0.2)))


def _reshape(scene: Scene, step: int) -> Scene:
    return scene.edit("box", positions=scene.find("box").positions * (1, 1 + 0.05 * step, 1))


def _turn(scene: Scene, step: int) -> Scene:
    turned = scene.move("subject", rotate(UP, 10 * step), about="center")
    return turned.move("subject", (0.05 * step, 0, 0))


SCENES = {
    each.__name__: each for each in (one_mesh, many_meshes, instances, unframed, kitchen, shelled)
}
EDITS: dict[str, Edit] = {
    "nothing": lambda scene, _: scene,
    "a colour": _repaint,
    "the subject's colour": lambda s, n: s.edit("subject", material=Diffuse((0.1 * n, 0.2, 0.2))),
    "a lamp's power": lambda s, n: s.edit("lamp", radiance=6 + n),
    "a lamp's place": lambda s, n: s.move("lamp", (0.05 * n, 0, 0)),
    "the environment": lambda s, n: replace(s, environment=Environment(0.1 * n)),
    "a box slides": lambda s, n: s.move("box", (-0.1 * n, 0, 0)),
    "a box rises": lambda s, n: s.move("box", (0, 0.1 * (n % 2), 0)),
    "the subject turns": _turn,
    "a box's vertices": _reshape,
    "a box comes": lambda s, n: s.add(Box((0.1 * n, 0.1, 3), 0.2)),
    "a box goes": lambda s, n: s.remove("box") if n % 2 else s,
    "a box to glass": lambda s, n: s.edit("box", material=Glass(1.3 + 0.05 * n)),
    "a box to a lamp": lambda s, n: s.edit("box", light=AreaLight(n)),
    "the subject to gloss": lambda s, n: s.edit("subject", material=Plastic(0.1 * n, 0.1)),
    "the subject to glass": lambda s, n: s.edit("subject", material=Glass(1.3 + 0.05 * n)),
}


def timed(renderer: Renderer, scene: Scene, width: int) -> tuple[float, float, np.ndarray]:
    """The milliseconds of the update, those up to the picture, and the picture."""
    gc.collect()  # Of whatever made the scene.
    start = time.perf_counter()
    renderer.update(scene)
    updated = time.perf_counter()
    rgb = renderer.render(spp=1, width=width).rgb
    return 1e3 * (updated - start), 1e3 * (time.perf_counter() - start), rgb


def likeness(found: np.ndarray, fresh: np.ndarray) -> str:
    if np.array_equal(found, fresh):
        return "to the bit"
    is_close = np.isclose(found, fresh, rtol=1e-2, atol=1e-4).all(axis=2)
    return f"{is_close.mean():.1%} of pixels"


def rows(scene: Scene, options: argparse.Namespace) -> Iterator[str]:
    def loaded(scene: Scene) -> tuple[Renderer, np.ndarray]:
        renderer = Renderer(scene, device=options.device)
        return renderer, renderer.render(spp=1, width=options.width).rgb

    names = {each.name for each in scene.objects}
    for name, edit in EDITS.items():
        if ("lamp's" in name and "lamp" not in names) or not re.search(options.edit, name):
            continue
        edited = [edit(scene, step) for step in range(1, TRIES + 1)]
        rehearsal, _ = loaded(scene)
        for each in edited[:2]:  # To compile.
            timed(rehearsal, each, options.width)
        renderer, _ = loaded(scene)
        if options.prepared:
            renderer.prepare_for_edits()
        updates, totals, pictures = zip(
            *(timed(renderer, each, options.width) for each in edited), strict=True
        )
        check = "" if options.no_check else likeness(pictures[-1], loaded(edited[-1])[1])
        later = statistics.median(totals[1:]), statistics.median(updates[1:])
        yield f"| {name} | {totals[0]:.0f} | {later[0]:.0f} | {later[1]:.0f} | {check} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=", ".join(SCENES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--width", type=int, default=160)
    parser.add_argument("--edit", default="", help="only those whose names match this pattern")
    parser.add_argument("--prepared", action="store_true", help="call prepare_for_edits first")
    parser.add_argument("--no-check", action="store_true")
    options = parser.parse_args()
    for name in options.scenes or SCENES:
        print(f"\n| {name} | First, ms | Later, ms | Of which the update | Equal |\n|{'---|' * 5}")
        for row in rows(SCENES[name](), options):
            print(row, flush=True)


if __name__ == "__main__":
    main()
