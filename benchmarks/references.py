"""Holds Mitsuba's and pbrt's scenes to their references, and saves the pictures side by side.

python -m benchmarks.references [NAME...] [--device D] [--spp N] [--out FOLDER]

A name is such as "kitchen", "pbrt/coffee" or "mitsuba/veach-mis/scene_v0.6".
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import OpenImageIO
from numpy.typing import NDArray

import sunlit
from benchmarks.scenes import data_folder
from sunlit.images.reading import read_image
from sunlit.images.writing import write_image
from sunlit.rendering.comparison import compare


class Rule(NamedTuple):
    """With no `width`, the picture has the reference's size and a box filter."""

    width: int | None
    spp: int
    block: int
    mean: float
    p99: float


TIGHT = Rule(None, 1024, 16, 2, 12)
LOOSE = Rule(160, 512, 8, 8, 40)
# Tungsten's 6 bounces take in the front wall, which is no surface, and the light. At the depth in
# its file, Mitsuba too is a third brighter than this reference.
REFERENCE_DEPTHS = {"volumetric-caustic": 4}


def scene_files(names: list[str]) -> dict[str, Path]:
    root = data_folder() / "scenes"
    files = [*root.glob("mitsuba/*/scene*.xml"), *root.glob("pbrt/*/scene*.pbrt")]
    labelled = {
        file.relative_to(root).with_suffix("").as_posix().removesuffix("/scene"): file
        for file in sorted(files)
    }
    chosen = {}
    for name in names or ["mitsuba", "pbrt"]:
        matches = {label: file for label, file in labelled.items() if f"/{name}/" in f"/{label}/"}
        if not matches:
            sys.exit(f"No scene is named {name}; there are {', '.join(labelled)}")
        chosen |= matches
    return chosen


def reference_for(file: Path) -> tuple[NDArray[np.float32], Rule]:
    """A pbrt scene with no picture from Tungsten takes that of its Mitsuba edition."""
    if (own := file.with_name("reference.exr")).exists():
        return read_image(own), TIGHT
    other = file.with_name("tungsten.exr")
    if not other.exists():
        other = file.parents[2] / "mitsuba" / file.parent.name / "reference.exr"
    return resized(read_image(other), LOOSE.width), LOOSE


def resized(picture: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    height = round(len(picture) * width / picture.shape[1])
    region = OpenImageIO.ROI(0, width, 0, height, 0, 1, 0, 3)
    source = OpenImageIO.ImageBuf(picture)
    return OpenImageIO.ImageBufAlgo.resize(source, filtername="box", roi=region).get_pixels()


def render_like(
    scene: sunlit.Scene, reference: NDArray[np.float32], rule: Rule, device: str, spp: int
) -> sunlit.Result:
    height, width, _ = reference.shape
    pixel_filter = None if rule.width else "box"
    return sunlit.render(
        scene, device=device, width=width, height=height, spp=spp, filter=pixel_filter
    )


def check(label: str, file: Path, options: argparse.Namespace) -> bool:
    try:
        scene = sunlit.load(file)
    except sunlit.SceneError as error:
        print(f"{label}: FAILS: {error}", flush=True)
        return False
    scene = replace(scene, max_depth=REFERENCE_DEPTHS.get(file.parent.name, scene.max_depth))
    reference, rule = reference_for(file)
    result = render_like(scene, reference, rule, options.device, options.spp or rule.spp)
    found = compare(result.rgb, reference, rule.block)
    holds = found.block_mean <= rule.mean and found.block_p99 <= rule.p99
    print(
        f"{label}: mean {found.block_mean:.2f} of {rule.mean}, 99% {found.block_p99:.2f} of "
        f"{rule.p99}, brightness {found.brightness_ratio:.3f}, {result.stats.spp:g} spp in "
        f"{result.stats.render_seconds:.1f} s{'' if holds else ' FAILS'}",
        flush=True,
    )
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        name = label.replace("/", "-")
        result.save(options.out / f"{name}.exr")
        write_image(options.out / f"{name}.png", np.hstack([result.rgb, reference]), None)
    return holds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--spp", type=int, help="in place of the rule's")
    parser.add_argument(
        "--out", type=Path, help="for each EXR, and a PNG with the reference on its right"
    )
    options = parser.parse_args()
    holds = [check(label, file, options) for label, file in scene_files(options.names).items()]
    sys.exit(0 if all(holds) else 1)


if __name__ == "__main__":
    main()
