"""Holds the depth pass of animated glTF files to Blender's, at times between their keys.

python -m benchmarks.blender_animation [-o sheet.png]

One file is animated in Blender and exported. The other is written here, and imported by Blender.
"""

import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np
import OpenImageIO

import sunlit
from benchmarks.animated_model import write_menagerie
from benchmarks.renderers import blender_python
from sunlit.images.writing import write_image

_WORKER = Path(__file__).parent / "workers" / "animated_depth.py"
_WIDTH = 640
_HEIGHT = 480
_BETWEEN_KEYS = 0.3, 0.93, 1.71
_ON_KEYS = 0, 1, 2
_CLOSE = 1e-3  # As a share of the depth.


def blender_depths(path: Path, times: tuple[float, ...]) -> list[np.ndarray]:
    command = [blender_python(), _WORKER, path, *map(str, (_WIDTH, _HEIGHT, *times))]
    subprocess.run(command, check=True, capture_output=True)
    depths = []
    for number in range(len(times)):
        image = OpenImageIO.ImageBuf(str(path.with_name(f"depth-{number}.exr")))
        [channel] = [i for i, name in enumerate(image.spec().channelnames) if "Depth" in name]
        depth = image.get_pixels(OpenImageIO.FLOAT)[..., channel]
        depths.append(np.where(depth < 1e9, depth, 0))
    return depths


def compare(path: Path, times: tuple[float, ...]) -> list[np.ndarray]:
    """Prints a row for each time, and gives pictures in which the pixels that differ are red."""
    pictures = []
    for time, theirs in zip(times, blender_depths(path, times), strict=True):
        scene = sunlit.load(path, time=time)
        result = sunlit.render(scene, width=_WIDTH, height=_HEIGHT, spp=1, passes="depth")
        ours = result.passes["depth"]
        is_hit = (ours > 0) | (theirs > 0)
        errors = np.abs(ours - theirs) / np.maximum(ours, theirs).clip(1e-9)
        close = (errors[is_hit] < _CLOSE).mean()
        median = np.median(errors[is_hit])
        print(f"| {path.stem} | {time} | {is_hit.sum()} | {close:.2%} | {median:.0e} |")
        grey = np.where(ours > 0, (9 - ours) / 4, 0)[..., None]
        pictures.append(np.where(errors[..., None] < _CLOSE, grey, (1, 0, 0)))
    return pictures


@click.command()
@click.option("-o", "sheet", type=Path, help="For the depths, in red where they differ.")
def main(sheet: Path | None) -> None:
    print(f"| File | Seconds | Pixels hit | Within {_CLOSE:.1%} | Median error |\n|{'---|' * 5}")
    with tempfile.TemporaryDirectory() as folder:
        pictures = compare(Path(folder, "exported.glb"), _BETWEEN_KEYS)
        write_menagerie(imported := Path(folder, "imported.glb"))
        pictures += compare(imported, _ON_KEYS + _BETWEEN_KEYS)
    if sheet:
        rows = [np.hstack(pictures[start : start + 3]) for start in range(0, len(pictures), 3)]
        write_image(sheet, np.vstack(rows).astype(np.float32))


if __name__ == "__main__":
    main()
