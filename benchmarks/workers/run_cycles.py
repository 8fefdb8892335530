"""Renders an exported scene with Blender's Cycles, once for each line of standard input.

Nothing that would bias the picture is on: no clamp, no blur of glossy paths, and no denoiser.
"""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

# Sunlit's X, Y and Z are Blender's Y, Z and X, which also lines up the environments.
TO_BLENDER = np.eye(4)[[2, 0, 1, 3]]


class Nodes:
    """Builds a node tree from exported materials and textures."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        tree.nodes.clear()

    def add(self, kind: str, inputs: dict[Any, Any], **settings: Any) -> Any:
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(node, name, value)
        for name, value in inputs.items():
            socket = node.inputs[name]
            value = self.texture(value)
            if isinstance(value, bpy.types.Node):
                self.tree.links.new(value.outputs[0], socket)
            elif socket.type == "RGBA":
                socket.default_value = (*np.broadcast_to(value, 3), 1)
            else:
                socket.default_value = value if socket.type == "VECTOR" else np.ravel(value)[0]
        return node

    def texture(self, value: Any) -> Any:
        match value:
            case {"type": "ImageTexture"}:
                image = bpy.data.images.load(value["source"])
                image.colorspace_settings.name = (
                    "sRGB" if value["colorspace"] == "srgb" else "Non-Color"
                )
                return self.add("TexImage", {}, image=image)
            case {"type": "Mix"}:
                return self.add("MixRGB", {0: value["mask"], 1: value["first"], 2: value["second"]})
            case {"type": "Ramp"}:
                return self.add("MixRGB", {0: value["source"], 1: value["low"], 2: value["high"]})
        return value

    def material(self, given: dict[str, Any]) -> Any:
        if given["type"] == "Diffuse":
            return self.add("BsdfDiffuse", {"Color": given["albedo"]})
        if given["type"] == "Glass":
            return self.add("BsdfGlass", {"Color": 1, "Roughness": 0, "IOR": given["ior"]})
        if given["type"] == "Hair":
            return self.hair(given)
        inputs = {
            "Base Color": given["base_color"],
            "Metallic": given["metallic"],
            "Roughness": given["roughness"],
        }
        if given["normal_map"]:
            inputs["Normal"] = self.add("NormalMap", {"Color": given["normal_map"]})
        if given["type"] == "Principled":
            inputs["IOR"] = given["ior"]
            inputs["Subsurface Weight"] = given["subsurface"]
            inputs["Subsurface Radius"] = given["subsurface_radius"]
            inputs["Subsurface Scale"] = 1
            inputs["Subsurface Anisotropy"] = given["subsurface_anisotropy"]
            return self.add(
                "BsdfPrincipled", inputs, distribution="MULTI_GGX", subsurface_method="RANDOM_WALK"
            )
        inputs["Specular IOR Level"] = given["specular"]
        inputs["Coat Weight"] = 0.25 * given["clearcoat"]
        inputs["Coat Roughness"] = 0.01 + 0.29 * given["clearcoat_roughness"]
        return self.add("BsdfPrincipled", inputs, distribution="GGX")

    def hair(self, given: dict[str, Any]) -> Any:
        inputs = {
            "Melanin": given["melanin"],
            "Melanin Redness": given["redness"],
            "Tint": given["color"],
            "Roughness": given["roughness"],
            "Radial Roughness": given["radial_roughness"],
            "IOR": given["ior"],
            "Offset": math.radians(given["tilt"]),
        }
        return self.add("BsdfHairPrincipled", inputs, model="CHIANG", parametrization="MELANIN")

    def front_emission(self, radiance: list[float]) -> Any:
        geometry = self.add("NewGeometry", {})
        front = self.add("Math", {0: 1}, operation="SUBTRACT")
        self.tree.links.new(geometry.outputs["Backfacing"], front.inputs[1])
        return self.add("Emission", {"Color": radiance, "Strength": front})


def new_strands(arrays: Any) -> Any:
    strands = bpy.data.hair_curves.new("strands")
    strands.add_curves(arrays["counts"].tolist())
    points = arrays["points"] @ TO_BLENDER[:3, :3].T
    strands.attributes["position"].data.foreach_set("vector", points.ravel())
    radii = np.full(len(points), arrays["radius"])
    strands.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii)
    return strands


def new_mesh(arrays: Any) -> Any:
    mesh = bpy.data.meshes.new("mesh")
    triangles = arrays["triangles"]
    mesh.from_pydata((arrays["position"] @ TO_BLENDER[:3, :3].T).tolist(), [], triangles.tolist())
    mesh.uv_layers.new().data.foreach_set("uv", arrays["uv"][triangles].ravel())
    if arrays["normal"].any():
        mesh.shade_smooth()
        mesh.normals_split_custom_set_from_vertices(
            (arrays["normal"] @ TO_BLENDER[:3, :3].T).tolist()
        )
    return mesh


def add_object(description: dict[str, Any]) -> None:
    arrays = np.load(description["file"])
    light = description["light"]
    mesh = new_strands(arrays) if "counts" in arrays else new_mesh(arrays)
    material = bpy.data.materials.new("material")
    nodes = Nodes(material.node_tree)
    shader = (
        nodes.front_emission(light["radiance"])
        if light
        else nodes.material(description["material"])
    )
    nodes.add("OutputMaterial", {"Surface": shader})
    material.cycles.emission_sampling = "FRONT" if light else "NONE"
    mesh.materials.append(material)
    thing = bpy.data.objects.new("object", mesh)
    thing.visible_camera = not light or light["visible"]
    bpy.context.scene.collection.objects.link(thing)


def add_camera(given: dict[str, Any]) -> None:
    lens = bpy.data.cameras.new("camera")
    scene = bpy.context.scene
    lens.sensor_fit = "HORIZONTAL"
    lens.angle = math.radians(given["fov"])
    lens.clip_start = max(given["near"], 1e-4)
    lens.clip_end = min(given["far"], 1e5)
    if given["aperture_radius"]:
        lens.dof.use_dof = True
        lens.dof.focus_distance = given["focus_distance"]
        lens.dof.aperture_fstop = lens.lens / 1000 / (2 * given["aperture_radius"])
    scene.camera = bpy.data.objects.new("camera", lens)
    scene.camera.matrix_world = Matrix((TO_BLENDER @ given["to_world"] * (-1, 1, -1, 1)).tolist())
    scene.collection.objects.link(scene.camera)
    scene.render.resolution_x = given["width"]
    scene.render.resolution_y = given["height"]


def add_environment(sky: dict[str, Any] | None) -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("world")
    nodes = Nodes(world.node_tree)
    if sky:
        color = sky["radiance"]
        if isinstance(color, dict):
            color = nodes.add("TexEnvironment", {}, image=bpy.data.images.load(color["source"]))
        background = nodes.add("Background", {"Color": color, "Strength": sky["intensity"]})
        nodes.add("OutputWorld", {"Surface": background})


def configure(
    max_depth: int | None, light_tree: bool, guiding: bool = False, strands: str = "RIBBONS"
) -> None:
    render = bpy.context.scene.render
    cycles = bpy.context.scene.cycles
    render.engine = "CYCLES"
    render.use_persistent_data = True
    render.image_settings.file_format = "OPEN_EXR"
    render.image_settings.color_depth = "32"
    for kind in ("max", "diffuse", "glossy", "transmission"):
        setattr(cycles, f"{kind}_bounces", (max_depth or 65) - 1)
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = 0
    cycles.blur_glossy = cycles.light_sampling_threshold = 0
    cycles.pixel_filter_type = "BOX"
    cycles.filter_width = 1
    cycles.use_light_tree = light_tree
    cycles.use_guiding = guiding
    bpy.context.scene.cycles_curves.shape = strands


def main() -> None:
    given = json.loads(Path(sys.argv[1]).read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    configure(given["max_depth"], **json.loads(sys.argv[2]))
    add_camera(given["camera"])
    add_environment(given["environment"])
    for description in given["objects"]:
        add_object(description)
    for line in sys.stdin:
        bpy.context.scene.cycles.seed, bpy.context.scene.cycles.samples, output = json.loads(line)
        start = time.perf_counter()
        bpy.context.scene.update_tag()
        bpy.ops.render.render()
        seconds = time.perf_counter() - start
        bpy.data.images["Render Result"].save_render(output)
        print("\nseconds", seconds, flush=True)


main()
