"""Files of many small meshes, each with its own material."""

from pathlib import Path

import numpy as np
import trimesh
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial


def write_boxes(path: Path, count: int) -> Path:
    """In the format that the suffix names."""
    random = np.random.default_rng(0)
    box = trimesh.creation.box()
    scene = trimesh.Scene()
    for index in range(count):
        corners = box.vertices * random.uniform(0.5, 1.5, 3) + np.multiply(
            2, [index % 100, 0, index // 100]
        )
        material = PBRMaterial(f"paint{index}", baseColorFactor=random.random(4) ** [1, 1, 1, 0])
        visual = TextureVisuals(material=material)
        mesh = trimesh.Trimesh(corners, box.faces, visual=visual, process=False)
        scene.add_geometry(mesh, f"box{index}", f"box{index}")
    scene.export(path)
    return path
