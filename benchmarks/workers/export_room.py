"""Builds a room in Blender that all light enters through glass, and exports it as glTF.

Its argument is the file to write. The export keeps its defaults, but that it includes lights and
cameras. Opaque things are matte, so that Cycles and glTF mean the same by them.
"""

import math
import sys
from itertools import pairwise
from typing import Any

import bpy
from mathutils import Vector

Triple = tuple[float, float, float]
Span = tuple[float, float]

PAINTS = {
    "plaster": (0.8, 0.76, 0.68),
    "white": (0.82, 0.82, 0.8),
    "sage": (0.36, 0.52, 0.47),
    "oak": (0.34, 0.2, 0.1),
    "ash": (0.39, 0.24, 0.125),
    "walnut": (0.2, 0.1, 0.05),
    "linen": (0.37, 0.37, 0.36),
    "rust": (0.6, 0.17, 0.08),
    "mustard": (0.75, 0.5, 0.08),
    "navy": (0.05, 0.13, 0.28),
    "leaf": (0.1, 0.24, 0.05),
    "iron": (0.03, 0.03, 0.03),
}
IORS = {"pane": 1.5, "bulb": 1.5, "tumbler": 1.5, "drink": 1.34, "ice": 1.31}
DRINK_COLOR = (0.85, 0.3, 0.05)  # What is left of white after `DRINK_DISTANCE`.
DRINK_DISTANCE = 0.08

TABLE = Vector((-0.27, 0.56, 0.75))  # The middle of its top.
TUMBLER = Vector((-0.13, 0.47, 0.7503))
LAMP = Vector((0.5, 2.1, 1.6))


def principled(name: str, inputs: dict[str, Any]) -> Any:
    material = bpy.data.materials.new(name)
    for key, value in inputs.items():
        material.node_tree.nodes["Principled BSDF"].inputs[key].default_value = value
    return material


def make_solid(material: Any, color: Triple) -> None:
    """The exporter writes a volume only for a material with a thickness in this group."""
    tree = material.node_tree
    settings = tree.nodes.new("ShaderNodeGroup")
    settings.node_tree = bpy.data.node_groups["glTF Material Output"]
    settings.inputs["Thickness"].default_value = 0.01
    absorption = tree.nodes.new("ShaderNodeVolumeAbsorption")
    absorption.inputs["Color"].default_value = (*color, 1)
    absorption.inputs["Density"].default_value = 1 / DRINK_DISTANCE
    tree.links.new(absorption.outputs[0], tree.nodes["Material Output"].inputs["Volume"])


def add_materials() -> None:
    matte = {"Roughness": 1, "Specular IOR Level": 0}
    for name, color in PAINTS.items():
        principled(name, matte | {"Base Color": (*color, 1)})
    glow = {"Emission Color": (0.42, 0.65, 1, 1), "Emission Strength": 1}
    principled("sky", matte | glow | {"Base Color": (0, 0, 0, 1)})
    group = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    group.interface.new_socket("Thickness", socket_type="NodeSocketFloat")
    clear = {"Base Color": (1, 1, 1, 1), "Transmission Weight": 1}
    for name, ior in IORS.items():
        roughness = 0.05 if name == "pane" else 0
        material = principled(name, clear | {"IOR": ior, "Roughness": roughness})
        make_solid(material, DRINK_COLOR if name == "drink" else (1, 1, 1))


def smooth(mesh: Any) -> None:
    mesh.shade_smooth()
    mesh.set_sharp_from_angle(angle=math.radians(32))


def finish(material: str) -> Any:
    """Give the newest object a material, and the same name."""
    thing = bpy.context.object
    thing.name = thing.data.name = material
    thing.data.materials.append(bpy.data.materials[material])
    return thing


def box(material: str, x: Span, y: Span, z: Span, bevel: float = 0, steps: int = 3) -> Any:
    middle = [(low + high) / 2 for low, high in (x, y, z)]
    size = [high - low for low, high in (x, y, z)]
    bpy.ops.mesh.primitive_cube_add(size=1, location=middle, scale=size, calc_uvs=False)
    thing = finish(material)
    if bevel:
        modifier = thing.modifiers.new("bevel", "BEVEL")
        modifier.width = bevel
        modifier.segments = steps
        bpy.ops.object.modifier_apply(modifier="bevel")
        smooth(thing.data)
    return thing


def lathe(material: str, at: Any, *profiles: list[Span], sides: int = 48) -> Any:
    """A profile lists radii and heights from axis to axis, with the solid on its left."""
    points = []
    faces = []
    turns = [math.tau * side / sides for side in range(sides)]
    for profile in profiles:
        rings = []
        for radius, z in profile:
            ring = [(radius * math.cos(turn), radius * math.sin(turn), z) for turn in turns]
            ring = ring if radius else ring[:1]
            rings.append([len(points) + side % len(ring) for side in range(sides)])
            points += ring
        for low, high in pairwise(rings):
            corners = [(low[i - 1], low[i], high[i], high[i - 1]) for i in range(sides)]
            faces += [list(dict.fromkeys(face)) for face in corners]
    bpy.ops.object.add(type="MESH", location=at)
    thing = finish(material)
    thing.data.from_pydata(points, [], faces)
    smooth(thing.data)
    return thing


def cylinder(radius: float, low: float, high: float) -> list[Span]:
    return [(0, low), (radius, low), (radius, high), (0, high)]


def ball(radius: float, steps: int = 10) -> list[Span]:
    turns = [math.pi * step / steps for step in range(steps + 1)]
    return [(round(radius * math.sin(turn), 9), -radius * math.cos(turn)) for turn in turns]


def add_shell() -> None:
    """The inside spans -1.2 to 1.8 in X, -0.7 to 4 in Y, and 0 to 2.4 in Z."""
    box("walnut", (-1.4, 2), (-0.9, 4.2), (-0.2, -0.004))
    for board in range(15):
        left = -1.2 + 0.2 * board
        box("ash" if board % 2 else "oak", (left, left + 0.195), (-0.8, 4.1), (-0.02, 0))
    box("white", (-1.4, 2), (-0.9, 4.2), (2.4, 2.6))
    height = (-0.1, 2.5)
    box("plaster", (-1.35, 1.95), (-0.95, -0.7), height)
    box("sage", (-1.35, 1.95), (4, 4.25), height)
    box("plaster", (1.8, 2.05), (-0.85, 4.15), height)
    wall = (-1.45, -1.2)
    box("plaster", wall, (-0.85, -0.1), height)
    box("plaster", wall, (3.2, 4.15), height)
    box("plaster", wall, (-0.1, 3.2), (-0.1, 0.65))
    box("plaster", wall, (-0.1, 3.2), (2.2, 2.5))
    box("white", (-1.25, 1.85), (3.98, 4.05), (-0.01, 0.1))


def add_window() -> None:
    box("pane", (-1.336, -1.33), (-0.12, 3.22), (0.63, 2.22))
    for y in (-0.1, 3.2):
        box("white", (-1.36, -1.28), (y - 0.06, y + 0.06), (0.6, 2.25))
    box("white", (-1.355, -1.285), (-0.15, 3.25), (2.15, 2.26))
    box("white", (-1.37, -1.14), (-0.17, 3.27), (0.64, 0.69))
    for y in (0.78, 1.38, 1.98, 2.58):
        box("white", (-1.328, -1.295), (y - 0.02, y + 0.02), (0.66, 2.18))
    box("white", (-1.326, -1.3), (-0.11, 3.21), (1.3, 1.33))


def add_garden() -> None:
    """glTF has no world, so the sky is two glowing walls that the sun shines over."""
    box("leaf", (-20, 3), (-8, 16), (-0.4, -0.15))
    box("sky", (-20, -1), (16, 16.1), (-1, 12))
    box("sky", (-20.1, -20), (-8, 16), (-1, 10))
    for x, y, radius in (-8, 9, 1.5), (-7, 11, 1.2), (-5.6, 12, 1.9), (-10, 9, 1.1):
        lathe("leaf", (x, y, 0.6 * radius), ball(radius), sides=16)


def add_furniture() -> None:
    box("navy", (-0.2, 1.5), (3.3, 3.95), (0.12, 0.3), bevel=0.03)
    box("navy", (-0.15, 1.45), (3.75, 3.96), (0.2, 0.88), bevel=0.07)
    for x in (-0.3, 1.42):
        box("navy", (x, x + 0.18), (3.25, 3.94), (0.11, 0.62), bevel=0.06)
        lathe("walnut", (x + 0.09, 3.34, 0), cylinder(0.025, -0.01, 0.13), sides=12)
    for x, paint in (-0.12, "mustard"), (0.65, "rust"):
        box("navy", (x, x + 0.77), (3.24, 3.8), (0.29, 0.45), bevel=0.05)
        left = 0 if paint == "mustard" else 0.9
        cushion = box(paint, (left, left + 0.4), (3.6, 3.72), (0.43, 0.8), bevel=0.055)
        cushion.rotation_euler.x = -0.3
    box("walnut", (-0.75, 0.15), (3.97, 4.01), (1.15, 1.85))
    box("white", (-0.725, 0.125), (3.965, 4), (1.175, 1.825))
    box("navy", (-0.65, 0.05), (3.96, 4), (1.25, 1.42))
    sun = lathe("rust", (-0.2, 3.965, 1.57), cylinder(0.12, -0.01, 0.003), sides=24)
    sun.rotation_euler.x = math.pi / 2
    lathe("rust", (-0.8, 3.55, 0), [(0, -0.01), (0.13, -0.01), (0.19, 0.36), (0, 0.36)], sides=20)
    lathe("walnut", (-0.8, 3.55, 0), cylinder(0.015, 0.3, 0.8), sides=12)
    lathe("leaf", (-0.8, 3.55, 0.88), ball(0.24), sides=16)


def add_table() -> None:
    lathe("linen", TABLE, cylinder(0.36, -0.025, 0))
    lathe("iron", TABLE, [(0, -0.76), (0.2, -0.76), (0.03, -0.7), (0.03, -0.01), (0, -0.01)])
    book = box("navy", (-0.52, -0.37), (0.56, 0.78), (0.749, 0.772), bevel=0.003, steps=1)
    book.rotation_euler.z = -0.3
    lathe("rust", (-0.44, 0.68, 0.804), ball(0.033, 12), sides=24)
    lemon = lathe("mustard", (-0.29, 0.66, 0.777), ball(0.028, 12), sides=24)
    lemon.scale.x = 1.3


def add_tumbler() -> None:
    """The drink reaches a millimetre into the glass, and the ice stands out of the drink."""
    outside = [(0, 0), (0.039, 0), (0.042, 0.003), (0.05, 0.129), (0.049, 0.13)]
    inside = [(0.047, 0.13), (0.046, 0.129), (0.039, 0.014), (0, 0.014)]
    lathe("tumbler", TUMBLER, outside + inside)
    lathe("drink", TUMBLER, [(0, 0.013), (0.04, 0.013), (0.045, 0.096), (0, 0.096)])
    side = (-0.0125, 0.0125)
    for turn, tilt in (0.3, (0.5, 0.2)), (2.4, (-0.3, 0.5)), (4.5, (0.25, -0.4)):
        ice = box("ice", side, side, side, bevel=0.003, steps=1)
        ice.location = TUMBLER + Vector((0.023 * math.cos(turn), 0.023 * math.sin(turn), 0.09))
        ice.rotation_euler = (*tilt, turn)


def add_lights() -> None:
    lathe("bulb", LAMP, ball(0.11, 24), ball(0.107, 24)[::-1])
    cap = [(0, 0.112), (0.035, 0.112), (0.03, 0.17), (0.005, 0.18), (0.005, 0.85), (0, 0.85)]
    lathe("iron", LAMP, cap, sides=16)
    bpy.ops.object.light_add(type="POINT", location=LAMP)
    bpy.context.object.data.energy = 24
    bpy.context.object.data.color = (1, 0.84, 0.66)
    towards_sun = Vector((-1, -0.12, 0.8))
    bpy.ops.object.light_add(type="SUN", rotation=towards_sun.to_track_quat("Z", "Y").to_euler())
    bpy.context.object.data.energy = 9
    bpy.context.object.data.color = (1, 0.95, 0.86)


def add_camera() -> None:
    turn = (math.radians(87), 0, math.radians(9))
    bpy.ops.object.camera_add(location=(0, 0, 0.96), rotation=turn)
    scene = bpy.context.scene
    scene.camera = bpy.context.object
    scene.camera.data.angle = math.radians(74)
    scene.render.resolution_x = 800
    scene.render.resolution_y = 600


def build() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_materials()
    add_shell()
    add_window()
    add_garden()
    add_furniture()
    add_table()
    add_tumbler()
    add_lights()
    add_camera()


if __name__ == "__main__":
    build()
    bpy.ops.export_scene.gltf(filepath=sys.argv[1], export_lights=True, export_cameras=True)
