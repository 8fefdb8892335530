"""Builds small scenes in Blender, exports each as glTF, and renders it with Cycles.

Its argument is the folder for the files. The export keeps its defaults, but that it includes lights
and cameras.
"""

import math
import sys
from pathlib import Path
from typing import Any

import bpy

LAMPS: dict[str, dict[str, Any]] = {
    "POINT": {"energy": 100, "color": (1, 0.8, 0.6), "shadow_soft_size": 0},
    "SPOT": {"energy": 400, "color": (0.6, 0.8, 1), "shadow_soft_size": 0},
    "SUN": {"energy": 1, "angle": 0},
}
POSITIONS = {"POINT": (-1.5, -1, 2), "SPOT": (1.5, 0, 4), "SUN": (0, 0, 9)}
SCENES = {
    "point": ["POINT"],
    "spot": ["SPOT"],
    "sun": ["SUN"],
    "emission": ["GLOW"],
    "together": ["POINT", "SPOT", "SUN", "GLOW"],
}


def paint(inputs: dict[str, Any]) -> None:
    """Give the newest object a Principled BSDF."""
    material = bpy.data.materials.new("material")
    for name, value in inputs.items():
        material.node_tree.nodes["Principled BSDF"].inputs[name].default_value = value
    bpy.context.object.data.materials.append(material)


def add_things() -> None:
    bpy.ops.mesh.primitive_plane_add(size=8)
    paint({"Base Color": (0.6, 0.6, 0.6, 1)})
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0.4, 0.6, 0.51), rotation=(0, 0, 0.5))
    paint({"Base Color": (0.7, 0.2, 0.1, 1)})
    bpy.ops.object.camera_add(location=(0, -8, 6), rotation=(math.radians(52), 0, 0))
    bpy.context.scene.camera = bpy.context.object


def add_light(kind: str) -> None:
    if kind == "GLOW":
        bpy.ops.mesh.primitive_cube_add(size=0.5, location=(-1.2, 1.2, 0.8))
        paint({"Emission Color": (0.4, 1, 0.5, 1), "Emission Strength": 4})
        return
    bpy.ops.object.light_add(type=kind, location=POSITIONS[kind], rotation=(0.2, 0.3, 0))
    for name, value in LAMPS[kind].items():
        setattr(bpy.context.object.data, name, value)


def configure() -> None:
    render = bpy.context.scene.render
    render.engine = "CYCLES"
    render.resolution_x = 200
    render.resolution_y = 150
    render.image_settings.file_format = "OPEN_EXR"
    render.image_settings.color_depth = "32"
    cycles = bpy.context.scene.cycles
    cycles.samples = 64
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_indirect = cycles.light_sampling_threshold = 0
    cycles.pixel_filter_type = "BOX"
    cycles.filter_width = 1


def main() -> None:
    for name, lights in SCENES.items():
        bpy.ops.wm.read_factory_settings(use_empty=True)
        configure()
        add_things()
        for kind in lights:
            add_light(kind)
        path = Path(sys.argv[1]) / name
        bpy.ops.export_scene.gltf(filepath=f"{path}.glb", export_lights=True, export_cameras=True)
        bpy.ops.render.render()
        bpy.data.images["Render Result"].save_render(f"{path}.exr")


if __name__ == "__main__":
    main()
