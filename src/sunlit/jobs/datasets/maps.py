"""Depth, normals, masks and flow, each in a file of its own and under the key that tools know."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from sunlit.files.atomic import replacing
from sunlit.images.writing import write_integers
from sunlit.jobs.datasets.spaces import Ball
from sunlit.rendering.result import Result
from sunlit.scene.camera import Camera

NERFSTUDIO_UNIT = 1e-3
"""It takes any file of depths to be in thousandths."""

_LEVELS = np.iinfo(np.uint16).max
_HEADROOM = 2  # For what lies behind the model.


class Maps:
    """`depth_unit` is the length that 1 stands for in a PNG file."""

    def __init__(self, kinds: Collection[str], cameras: Sequence[Camera], model: Ball) -> None:
        self.kinds = kinds
        self.passes = [*kinds, "mask"] if "normal" in kinds else [*kinds]
        farthest = max(math.dist(each.to_world[:3, 3], model.centre) for each in cameras)
        finest = _HEADROOM * (farthest + model.radius) / _LEVELS
        suits_thousandths = finest <= NERFSTUDIO_UNIT and model.radius >= 0.5
        self.depth_unit = (
            NERFSTUDIO_UNIT if suits_thousandths else 10.0 ** math.ceil(math.log10(finest))
        )

    def paths(self, label: str) -> dict[str, str]:
        """By their keys in a frame. Where thousandths do not suit, nerfstudio gets floats."""
        for_nerfstudio = "png" if self.depth_unit == NERFSTUDIO_UNIT else "npy"
        by_kind = {
            "depth": {
                "depth_path": f"depths/{label}.png",
                "depth_file_path": f"depths/{label}.{for_nerfstudio}",
            },
            "normal": {"normal_file_path": f"normals/{label}.png"},
            "mask": {"mask_path": f"masks/{label}.png"},
            "flow": {"flow_file_path": f"flows/{label}.flo"},
        }
        return {key: path for kind in self.kinds for key, path in by_kind[kind].items()}

    def save(self, result: Result, folder: Path, label: str) -> None:
        files = {key: folder / path for key, path in self.paths(label).items()}
        passes = result.passes
        if "depth" in self.kinds:
            levels = np.rint(passes["depth"] / self.depth_unit)
            levels[levels > _LEVELS] = 0  # To every reader, 0 is "not known".
            write_integers(files["depth_path"], levels.astype(np.uint16))
            if files["depth_file_path"] != files["depth_path"]:
                with replacing(files["depth_file_path"]) as draft:
                    np.save(draft, passes["depth"] / np.float32(NERFSTUDIO_UNIT))
        if "normal" in self.kinds:
            levels = np.rint(127.5 * (passes["normal"] + 1))
            levels[~passes["mask"]] = 0  # The filter spreads normals past the outline.
            write_integers(files["normal_file_path"], levels.astype(np.uint8))
        if "mask" in self.kinds:
            write_integers(files["mask_path"], np.uint8(255) * passes["mask"])
        if "flow" in self.kinds:
            result.save(files["flow_file_path"])
