"""Export the samples that come from Blender. Run it in this folder, with a Python that has bpy."""

import math
from pathlib import Path

import bpy
import numpy as np

ADD = bpy.ops.mesh


def material(name, color=(0.8, 0.8, 0.8), node=None, **inputs):
    """With a `node`, that gives its colour, and is returned too."""
    made = bpy.data.materials.new(name)
    shader = made.node_tree.nodes["Principled BSDF"]
    for key, value in ({"Base_Color": (*color, 1)} | inputs).items():
        shader.inputs[key.replace("_", " ")].default_value = value
    bpy.context.object.data.materials.append(made)
    if node:
        node = made.node_tree.nodes.new(node)
        made.node_tree.links.new(node.outputs[0], shader.inputs["Base Color"])
    return node


def named(name):
    bpy.context.object.name = name
    return bpy.context.object


bpy.ops.wm.read_factory_settings(use_empty=True)
ADD.primitive_cube_add(location=(-3, 0, 1), rotation=(0.2, 0.3, 0.4))
cube = named("Cube")
cube.scale = 1, 0.5, 0.7
material("Red", (0.8, 0.05, 0.02), Roughness=0.3)
material("Gold", (1, 0.7, 0.2), Metallic=1, Roughness=0.25)
cube.data.polygons[3].material_index = 1
copy = bpy.data.objects.new("Copy", cube.data)
bpy.context.collection.objects.link(copy)
copy.parent = cube
copy.location = 0, 0, 3
copy.scale = -0.5, 0.5, 0.5

ADD.primitive_plane_add(location=(0, 0, 1.2), rotation=(math.pi / 2, 0, 0))
named("Picture")
image = bpy.data.images.new("quads", 2, 2)
image.pixels = np.ravel([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 0, 1]])
image.filepath_raw = str(Path("quads.png").absolute())
image.save()
material("Textured", node="ShaderNodeTexImage").image = image

ADD.primitive_uv_sphere_add(segments=8, ring_count=4, location=(3, 0, 1))
ball = named("Ball").data
bpy.ops.object.shade_smooth()
paint = ball.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
for vertex, each in zip(ball.vertices, paint.data, strict=True):
    each.color = max(vertex.co.z, 0), 0.2, max(-vertex.co.z, 0), 1
material("Painted", node="ShaderNodeVertexColor").layer_name = "Paint"

ADD.primitive_cone_add(vertices=3, location=(0, 0, 3.5))
named("Cone")
material("Ghost", (0.1, 0.3, 0.9), Alpha=0.5, Emission_Color=(1, 0.5, 0, 1), Emission_Strength=0.2)

bpy.ops.export_scene.gltf(filepath="scene.glb")
bpy.ops.wm.stl_export(filepath="scene.stl")
bpy.ops.export_scene.fbx(filepath="scene.fbx", path_mode="COPY", embed_textures=True)
Path("quads.png").unlink()
folder = bytes(Path.cwd())  # The file keeps its length, but not the name of this folder.
Path("scene.fbx").write_bytes(Path("scene.fbx").read_bytes().replace(folder, b"_" * len(folder)))
