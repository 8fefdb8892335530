"""Renders the room of `export_room.py` with Cycles, to one file for each seed.

Its argument is a JSON object. Seeds that have their file are skipped. Nothing that would bias the
picture is on: no clamp, no blur of glossy paths, and no denoiser.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import bpy
from export_room import DRINK_COLOR, DRINK_DISTANCE, IORS, build, smooth


def combined(drink: Any, solids: Any, operation: str) -> Any:
    """A new object, each face of which has the material of the solid that it came from."""
    thing = drink.copy()
    thing.data = drink.data.copy()
    bpy.context.scene.collection.objects.link(thing)
    modifier = thing.modifiers.new("boolean", "BOOLEAN")
    modifier.operation = operation
    modifier.operand_type = "COLLECTION"
    modifier.collection = solids
    modifier.material_mode = "TRANSFER"
    bpy.context.view_layer.objects.active = thing
    bpy.ops.object.modifier_apply(modifier="boolean")
    return thing


def sources(mesh: Any) -> list[str]:
    return [mesh.materials[face.material_index].name for face in mesh.polygons]


def keep_dry_faces(thing: Any) -> None:
    """Leave the faces between glass or ice and air."""
    whole = thing.data
    faces = zip(whole.polygons, sources(whole), strict=True)
    kept = [face for face, source in faces if source != "drink"]
    mesh = thing.data = bpy.data.meshes.new("dry")
    mesh.from_pydata([point.co for point in whole.vertices], [], [face.vertices for face in kept])
    for material in whole.materials:
        mesh.materials.append(material)
    mesh.polygons.foreach_set("material_index", [face.material_index for face in kept])
    smooth(mesh)


def give_relative_iors(mesh: Any) -> None:
    """The faces share one material, so that the volume is left by whichever a ray meets."""
    beyond = IORS | {"drink": 1}
    ratios = [IORS["drink"] / beyond[source] for source in sources(mesh)]
    mesh.attributes.new("ior", "FLOAT", "FACE").data.foreach_set("value", ratios)
    mesh.materials.clear()
    mesh.materials.append(bpy.data.materials["drink"])
    smooth(mesh)
    tree = mesh.materials[0].node_tree
    ior = tree.nodes.new("ShaderNodeAttribute")
    ior.attribute_name = "ior"
    glass = tree.nodes.new("ShaderNodeBsdfGlass")
    glass.inputs["Color"].default_value = (1, 1, 1, 1)
    glass.inputs["Roughness"].default_value = 0
    tree.links.new(ior.outputs["Fac"], glass.inputs["IOR"])
    tree.links.new(glass.outputs[0], tree.nodes["Material Output"].inputs["Surface"])


def separate_interfaces() -> None:
    """Cycles has no nested solids, so each boundary becomes one surface.

    The tumbler and the ice are smaller than the drink, so they fill what they share with it.
    """
    drink = bpy.data.objects["drink"]
    solids = bpy.data.collections.new("solids")
    for thing in bpy.data.objects:
        if thing.name.startswith(("tumbler", "ice")):
            solids.objects.link(thing)
    keep_dry_faces(combined(drink, solids, "UNION"))
    give_relative_iors(combined(drink, solids, "DIFFERENCE").data)
    bpy.data.batch_remove([drink, *solids.objects])


def match_absorption() -> None:
    """Cycles absorbs density · (1 - colour), but the export means density · -log(colour)."""
    for name in IORS.keys() - {"drink"}:
        nodes = bpy.data.materials[name].node_tree.nodes
        nodes.remove(nodes["Volume Absorption"])
    coefficients = [-math.log(each) / DRINK_DISTANCE for each in DRINK_COLOR]
    density = max(coefficients)
    inputs = bpy.data.materials["drink"].node_tree.nodes["Volume Absorption"].inputs
    inputs["Density"].default_value = density
    inputs["Color"].default_value = (*(1 - each / density for each in coefficients), 1)


def size_lights(sun_angle: float, lamp_radius: float) -> None:
    """Through glass, Cycles finds a light only by hitting it."""
    bpy.data.lights["Sun"].angle = math.radians(sun_angle)
    bpy.data.lights["Point"].shadow_soft_size = lamp_radius
    bpy.data.lights["Point"].use_soft_falloff = False
    for light in bpy.data.lights:
        light.cycles.use_multiple_importance_sampling = True


def configure(width: int, spp: int, threads: int) -> None:
    render = bpy.context.scene.render
    render.engine = "CYCLES"
    render.resolution_x = width
    render.resolution_y = width * 3 // 4
    render.threads_mode = "FIXED" if threads else "AUTO"
    render.threads = max(threads, 1)
    render.image_settings.file_format = "OPEN_EXR"
    render.image_settings.color_depth = "32"
    cycles = bpy.context.scene.cycles
    cycles.samples = spp
    cycles.sampling_pattern = "TABULATED_SOBOL"
    for kind in ("max", "diffuse", "glossy", "transmission", "volume", "transparent_max"):
        setattr(cycles, f"{kind}_bounces", 128)
    cycles.caustics_reflective = cycles.caustics_refractive = True
    cycles.use_adaptive_sampling = cycles.use_denoising = cycles.use_light_tree = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = 0
    cycles.blur_glossy = cycles.light_sampling_threshold = 0
    cycles.pixel_filter_type = "BOX"
    cycles.filter_width = 1


def crop(left: int, top: int, right: int, bottom: int) -> None:
    """Leave all other pixels black. Blender rounds the edges down."""
    render = bpy.context.scene.render
    render.use_border = True
    render.border_min_x = (left + 0.25) / render.resolution_x
    render.border_max_x = (right + 0.25) / render.resolution_x
    render.border_min_y = 1 - (bottom - 0.25) / render.resolution_y
    render.border_max_y = 1 - (top - 0.25) / render.resolution_y


def main() -> None:
    given = json.loads(sys.argv[1])
    build()
    separate_interfaces()
    match_absorption()
    size_lights(given["sun_angle"], given["lamp_radius"])
    configure(given["width"], given["spp"], given["threads"])
    crop(*given["edges"])
    for seed in range(given["seeds"]):
        path = Path(given["folder"]) / f"seed{seed}.exr"
        if path.exists():
            continue
        bpy.context.scene.cycles.seed = seed
        bpy.ops.render.render()
        partial = path.with_name("partial.exr")
        bpy.data.images["Render Result"].save_render(str(partial))
        partial.replace(path)


if __name__ == "__main__":
    main()
