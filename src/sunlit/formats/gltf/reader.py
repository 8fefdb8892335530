"""A glTF file's default scene."""

from pathlib import Path

import numpy as np

from sunlit.files.sources import blaming
from sunlit.formats.gltf import lights
from sunlit.formats.gltf.accessors import Accessors
from sunlit.formats.gltf.cameras import read_camera
from sunlit.formats.gltf.container import open_gltf
from sunlit.formats.gltf.meshes import Meshes
from sunlit.formats.gltf.nodes import Hierarchy
from sunlit.formats.gltf.storage import Storage
from sunlit.formats.models import model_scene
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh


@np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
def read_gltf(path: Path) -> Scene:
    """Read a .gltf or .glb file, with its first camera if it has one."""
    root, binary_chunk = open_gltf(path)
    hierarchy = Hierarchy(root)
    meshes = Meshes(hierarchy, Accessors(Storage(root, binary_chunk)))
    objects = list[Mesh]()
    lit_nodes = []
    camera = None
    for node, to_world in hierarchy.walk(meshes.count):
        if "mesh" in node:
            objects += meshes.place(node, to_world)
        if "camera" in node and camera is None:
            camera = read_camera(node, to_world)
        if node.extension(lights.EXTENSION):
            lit_nodes.append((node, to_world))
    if not objects:
        skipped = "; points and lines are not drawn" if meshes.skipped else ""
        raise root.error(f"the scene has no triangles{skipped}")
    if meshes.skipped:
        count = len(meshes.skipped)
        next(iter(meshes.skipped)).warn(
            f"points and lines are skipped (primitives in all: {count:,})"
        )
    lamps = lights.read_lights(lit_nodes)
    with blaming(root):
        return model_scene(objects, camera, lamps)
