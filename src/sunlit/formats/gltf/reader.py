"""A glTF file's default scene."""

from contextlib import closing
from pathlib import Path

import numpy as np

from sunlit.collector import collector_paused
from sunlit.files.sources import blaming
from sunlit.formats.gltf.accessors import Accessors
from sunlit.formats.gltf.cameras import read_camera
from sunlit.formats.gltf.container import open_gltf
from sunlit.formats.gltf.entries import Document
from sunlit.formats.gltf.lights import EXTENSION, Lights
from sunlit.formats.gltf.meshes import Meshes
from sunlit.formats.gltf.nodes import Hierarchy
from sunlit.formats.gltf.storage import Storage
from sunlit.formats.models import model_scene
from sunlit.scene.scene import Scene


@collector_paused()
@np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
def read_gltf(path: Path, light_units: str = "auto") -> Scene:
    """Read a .gltf or .glb file, with its first camera if it has one."""
    root, binary_chunk = open_gltf(path)
    with closing(root):
        return _read_scene(root, binary_chunk, light_units)


def _read_scene(root: Document, binary_chunk: memoryview | None, light_units: str) -> Scene:
    hierarchy = Hierarchy(root)
    meshes = Meshes(hierarchy, Accessors(Storage(root, binary_chunk)))
    lights = Lights(root, light_units)
    lamps = []
    camera = None
    hides_meshes = False
    for node, to_world, is_visible in hierarchy.walk(meshes.count):
        if "camera" in node and camera is None:
            camera = read_camera(node, to_world)
        if not is_visible:
            hides_meshes |= "mesh" in node
            continue
        if "mesh" in node:
            meshes.place(node, to_world)
        if node.extension(EXTENSION) and (lamp := lights.place(node, to_world)):
            lamps.append(lamp)
    objects = meshes.build()
    if not objects and not hides_meshes:
        raise root.error("the scene has no triangles, points or lines")
    with blaming(root):
        return model_scene(objects, camera, lamps)
