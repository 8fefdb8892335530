"""A glTF file's default scene, and its animation."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sunlit.collector import collector_paused
from sunlit.files.sources import blaming
from sunlit.formats.gltf.accessors import Accessors
from sunlit.formats.gltf.cameras import read_camera
from sunlit.formats.gltf.clips import read_clips
from sunlit.formats.gltf.container import open_gltf
from sunlit.formats.gltf.entries import Document
from sunlit.formats.gltf.lights import EXTENSION, Lights
from sunlit.formats.gltf.meshes import Meshes
from sunlit.formats.gltf.nodes import Hierarchy, Visit
from sunlit.formats.gltf.player import Player
from sunlit.formats.gltf.storage import Storage
from sunlit.formats.gltf.timeline import Timeline
from sunlit.formats.gltf.variants import choose_variant
from sunlit.formats.models import model_scene
from sunlit.scene.animation import Animation
from sunlit.scene.scene import Scene


@collector_paused()
@np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
def read_gltf(
    path: Path,
    light_units: str = "auto",
    clip: Sequence[str | int] | None = None,
    variant: str | None = None,
) -> Animation:
    """Read a .gltf or .glb file, with its first camera if it has one."""
    root, binary_chunk = open_gltf(path)
    with ExitStack() as cleanup:
        cleanup.callback(root.close)
        if variant is not None:
            choose_variant(root, variant)
        hierarchy = Hierarchy(root)
        accessors = Accessors(Storage(root, binary_chunk))
        meshes = Meshes(hierarchy, accessors)
        lights = Lights(root, light_units)
        visits = hierarchy.walk(meshes.count)
        if not (channels := read_clips(root, accessors, clip)):
            return Animation.still(_at_rest(root, visits, meshes, lights))
        timeline = Timeline(hierarchy, channels)
        kept = [*visits]
        rest = _at_rest(root, kept, meshes, lights, timeline)
        player = Player(rest, timeline, hierarchy, kept, meshes, lights)
        player.pose(0)  # What is wrong with it shows now.
        cleanup.pop_all()
    return Animation(player.pose, timeline.duration, timeline.fps, timeline.loops)


def _at_rest(
    root: Document, visits: Iterable[Visit], meshes: Meshes, lights: Lights,
    timeline: Timeline | None = None,
) -> Scene:  # fmt: skip
    """With the hidden meshes that the `timeline` may show."""
    lamps = []
    camera = None
    hides_meshes = False
    for visit in visits:
        node = visit.node
        if "camera" in node and camera is None:
            camera = read_camera(node, visit.to_world)
        if not (visit.is_visible or (timeline and node in timeline.blinking)):
            hides_meshes |= "mesh" in node
            continue
        if "mesh" in node:
            meshes.place(visit, bool(timeline and timeline.deforms(node)))
        if node.extension(EXTENSION) and (lamp := lights.place(node, visit.to_world)):
            lamps.append(lamp)
    objects = meshes.build()
    if not objects and not hides_meshes:
        raise root.error("the scene has no triangles, points or lines")
    with blaming(root):
        return model_scene(objects, camera, lamps)
