"""Builds one scene in Blender, exports it as glTF, USD and FBX, and renders it with Cycles.

Its argument is the folder for the files. The exports keep their defaults, but that they include
lights and cameras.
"""

import math
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from export_lit_scenes import configure

FOLDER = Path(sys.argv[1])


def paint(name: str, inputs: dict[str, Any]) -> Any:
    """Give the newest object a further Principled BSDF."""
    material = bpy.data.materials.new(name)
    for key, value in inputs.items():
        material.node_tree.nodes["Principled BSDF"].inputs[key].default_value = value
    bpy.context.object.data.materials.append(material)
    return material.node_tree


def tiles() -> Any:
    """A picture that shows any flip or turn."""
    v, u = np.mgrid[:128, :128] / 128
    shade = 0.6 + 0.35 * ((u * 8 // 1 + v * 8 // 1) % 2)
    image = bpy.data.images.new("tiles", 128, 128)
    colors = [shade * (0.5 + u / 2), shade * (0.5 + v / 2), shade * 0.7, np.ones_like(u)]
    image.pixels = np.dstack(colors).ravel()
    image.filepath_raw = str(FOLDER / "tiles.png")
    image.save()
    return bpy.data.images.load(image.filepath_raw)


def add_things() -> None:
    add = bpy.ops.mesh
    add.primitive_plane_add(size=8)
    tree = paint("floor", {"Roughness": 0.7})
    picture = tree.nodes.new("ShaderNodeTexImage")
    picture.image = tiles()
    tree.links.new(picture.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])

    add.primitive_cube_add(size=1, location=(0.3, 1.2, 0.51), rotation=(0, 0, 0.5))
    paint("brick", {"Base Color": (0.7, 0.2, 0.1, 1)})
    paint("slate", {"Base Color": (0.1, 0.15, 0.4, 1), "Roughness": 0.3})
    for face in bpy.context.object.data.polygons:
        face.material_index = face.index % 2

    add.primitive_uv_sphere_add(radius=0.7, location=(-1.7, 0, 0.7))
    bpy.ops.object.shade_smooth()
    paint("gold", {"Base Color": (1, 0.75, 0.3, 1), "Metallic": 1, "Roughness": 0.3})

    add.primitive_monkey_add(size=1.3, location=(2, 0.3, 0.7), rotation=(-0.3, 0, -0.5))
    bpy.ops.object.shade_smooth()
    lacquer = {"Coat Weight": 1, "Coat Roughness": 0.1}
    paint("lacquer", {"Base Color": (0.05, 0.4, 0.15, 1), **lacquer})

    add.primitive_cone_add(vertices=6, radius1=0.3, depth=0.7, location=(-1.5, -1.8, 0.36))
    paint("plum", {"Base Color": (0.4, 0.1, 0.5, 1)})
    for step in range(3):
        bpy.ops.object.duplicate(linked=True)
        bpy.context.object.location.x += 1
        bpy.context.object.rotation_euler.z += 0.3
        bpy.context.object.scale = (-1 if step == 1 else 1), 1 + step / 4, 1

    add.primitive_cube_add(size=0.4, location=(-1, 2, 1.4))
    glow = {"Emission Color": (0.4, 1, 0.5, 1), "Emission Strength": 4}
    paint("lamp", {"Base Color": (0.2, 0.2, 0.2, 1), **glow})


def add_lights_and_camera() -> None:
    lamps: dict[str, dict[str, Any]] = {
        "POINT": {"energy": 100, "color": (1, 0.8, 0.6), "shadow_soft_size": 0},
        "SPOT": {"energy": 400, "color": (0.6, 0.8, 1), "shadow_soft_size": 0},
        "SUN": {"energy": 1, "angle": 0},
    }
    places = (-1.5, -2, 2.5), (2.5, -1, 4), (0, 0, 9)
    for (kind, settings), place in zip(lamps.items(), places, strict=True):
        bpy.ops.object.light_add(type=kind, location=place, rotation=(0.2, 0.3, 0))
        for name, value in settings.items():
            setattr(bpy.context.object.data, name, value)
    bpy.ops.object.camera_add(location=(1, -9, 5.5), rotation=(math.radians(60), 0, 0.1))
    bpy.context.scene.camera = bpy.context.object


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    configure()
    add_things()
    add_lights_and_camera()
    path = FOLDER / "scene"
    bpy.ops.export_scene.gltf(filepath=f"{path}.glb", export_lights=True, export_cameras=True)
    bpy.ops.wm.usd_export(filepath=f"{path}.usdc")
    bpy.ops.export_scene.fbx(filepath=f"{path}.fbx")
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(f"{path}.exr")


main()
