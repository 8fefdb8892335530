"""Holds a room that all light enters through glass to Cycles, and measures what its pane costs.

python -m benchmarks.glass_room --reference FOLDER [--seeds 20] [-o sheet.png]
"""

import functools
import json
import statistics
import subprocess
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

import sunlit
from benchmarks.renderers import blender_python
from benchmarks.scenes import relative_variance
from sunlit.images.reading import read_image
from sunlit.images.writing import write_image
from sunlit.scene.lights import Light

_ROOM = Path(__file__).parents[1] / "examples" / "room" / "room.glb"
_WORKER = Path(__file__).parent / "workers" / "render_room.py"

# Cycles finds a light behind glass only by hitting it, so both are large.
_SUN_ANGLE = 12
_LAMP_RADIUS = 0.1

_WIDTH = 128
_HEIGHT = 96
_OUR_SEEDS = 4
_COST_SEEDS = 8
_SPP_OF_A_SEED = 1024
_SPP_OF_A_SEED_IN_THE_ICE = 32768  # It is small, and all its light comes by rare paths.

# Left, top, right and bottom, in pixels.
_WHOLE = (0, 0, _WIDTH, _HEIGHT)
_ICE = (48, 60, 61, 65)
_REGIONS = {
    "sun on the table": (8, 76, 42, 94),
    "sun on the floor": (100, 76, 126, 94),
    "drink": (48, 65, 61, 78),
    "caustic": (61, 77, 80, 83),
    "lamp-lit wall": (86, 22, 118, 42),
    "ceiling": (54, 0, 90, 8),
    "sofa": (72, 57, 118, 64),
    "window": (0, 8, 42, 50),
}
_BULB = (92, 7, 108, 21)  # Cycles shows the lamp itself, which would outweigh the rest of a cell.


def cycles_pictures(
    folder: Path, edges: tuple[int, ...], spp: int, seeds: int, threads: int
) -> NDArray[np.float32]:
    """All that are in the folder, after rendering those of the first `seeds` that are not."""
    if not all((folder / f"seed{seed}.exr").exists() for seed in range(seeds)):
        folder.mkdir(parents=True, exist_ok=True)
        job = {
            "folder": str(folder.resolve()),
            "sun_angle": _SUN_ANGLE,
            "lamp_radius": _LAMP_RADIUS,
            "width": _WIDTH,
            "edges": edges,
            "spp": spp,
            "seeds": seeds,
            "threads": threads,
        }
        subprocess.run([blender_python(), _WORKER, json.dumps(job)], check=True)
    return np.array([read_image(path)[..., :3] for path in folder.glob("seed*.exr")])


def with_size(light: Light) -> Light:
    if isinstance(light, sunlit.SunLight):
        return replace(light, angle=_SUN_ANGLE)
    return replace(light, radius=_LAMP_RADIUS)


def mask(left: int, top: int, right: int, bottom: int) -> NDArray[np.bool_]:
    inside = np.zeros((_HEIGHT, _WIDTH), bool)
    inside[top:bottom, left:right] = True
    return inside


def masks() -> dict[str, NDArray[np.bool_]]:
    bulb = mask(*_BULB)
    found = {"all but the bulb": ~bulb, "bulb": bulb}
    found |= {name: mask(*edges) for name, edges in _REGIONS.items()}
    side = _WIDTH // 4
    for row, column in np.ndindex(3, 4):
        cell = mask(column * side, row * side, (column + 1) * side, (row + 1) * side)
        found[f"row {row + 1}, column {column + 1}"] = cell & ~bulb
    return found


def print_ratio(
    name: str, inside: NDArray[np.bool_], ours: NDArray[np.float32], theirs: NDArray[np.float32]
) -> None:
    """Each renderer has a picture for each seed."""
    colors = [each[:, inside].mean(axis=1, dtype=np.float64) for each in (ours, theirs)]
    totals = [each.sum(axis=1) for each in colors]
    ratio = totals[0].mean() / totals[1].mean()
    error = np.hypot(*(each.std(ddof=1) / each.mean() / len(each) ** 0.5 for each in totals))
    channels = " ".join(f"{each:.3f}" for each in colors[0].mean(axis=0) / colors[1].mean(axis=0))
    print(f"{name:18}{ratio:.3f} ± {error:.3f}   {channels}")


def costs(scenes: list[sunlit.Scene]) -> list[float]:
    """Relative variance times seconds. The scenes take turns, so other work slows them alike."""
    renderers = [sunlit.Renderer(scene) for scene in scenes]
    rounds = [
        [each.render(width=320, spp=64, seed=seed, filter="box") for each in renderers]
        for seed in range(_COST_SEEDS)
    ]
    found = []
    for results in zip(*rounds, strict=True):
        variance = relative_variance([result.rgb for result in results])
        seconds = statistics.median(result.stats.render_seconds for result in results)
        found.append(variance * seconds)
    return found


def print_costs(room: sunlit.Scene) -> None:
    without_pane = replace(room, objects=[each for each in room.objects if each.name != "pane"])
    glazed, unglazed = costs([room, without_pane])
    print(
        f"Cost: {glazed:.4g} with the pane, {unglazed:.4g} without; {glazed / unglazed:.2f} times"
    )


@click.command()
@click.option("--reference", type=Path, required=True, help="Keeps the pictures of Cycles.")
@click.option("--seeds", type=click.IntRange(2), default=20, help="The fewest of them to use.")
@click.option("--threads", type=click.IntRange(0), default=0, help="For Cycles; 0 is all.")
@click.option("--spp", type=click.IntRange(1), default=2048, help="For each seed of Sunlit.")
@click.option("-o", "sheet", type=Path, help="For Sunlit's picture, left of that of Cycles.")
def main(reference: Path, seeds: int, threads: int, spp: int, sheet: Path | None) -> None:
    theirs = cycles_pictures(reference, _WHOLE, _SPP_OF_A_SEED, seeds, threads)
    their_ice = cycles_pictures(reference / "ice", _ICE, _SPP_OF_A_SEED_IN_THE_ICE, seeds, threads)
    room = sunlit.load(_ROOM)
    sized = replace(room, lights=[with_size(light) for light in room.lights])
    render = functools.partial(sunlit.Renderer(sized).render, width=_WIDTH, spp=spp, filter="box")
    ours = np.array([render(seed=seed).rgb for seed in range(_OUR_SEEDS)])
    print("Sunlit / Cycles ± its standard error; red, green, blue")
    for name, inside in masks().items():
        print_ratio(name, inside, ours, theirs)
    print_ratio("ice", mask(*_ICE), ours, their_ice)
    if sheet:
        write_image(sheet, np.hstack([ours.mean(axis=0), theirs.mean(axis=0)]))
    print_costs(room)


if __name__ == "__main__":
    main()
