"""In Blender: depth passes of an animation at some times, as depth-0.exr and so on.

python animated_depth.py FILE.glb WIDTH HEIGHT TIME...

If the file exists, it is imported. Otherwise a scene is animated here, and exported to it.
"""

import math
import sys
from pathlib import Path

import bpy
from mathutils import Quaternion

FPS = 24


def animate(owner, path, interpolation, keys):
    bpy.context.preferences.edit.keyframe_new_interpolation_type = interpolation
    for frame, value in keys.items():
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    data = owner.id_data.animation_data
    for curve in data.action.layers[0].strips[0].channelbag(data.action_slot).fcurves:
        for point in curve.keyframe_points if curve.data_path == owner.path_from_id(path) else ():
            point.interpolation = interpolation


def turn(axis, degrees):
    return Quaternion(axis, math.radians(degrees))


def added(operator, **arguments):
    """Of triangles, so that Blender and the file cut no quad in different ways."""
    operator(**arguments)
    thing = bpy.context.object
    thing.rotation_mode = "QUATERNION"
    if thing.type == "MESH":
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.quads_convert_to_tris()
        bpy.ops.object.mode_set(mode="OBJECT")
    return thing


def add_tentacle():
    rod = added(bpy.ops.mesh.primitive_uv_sphere_add, ring_count=32)
    rig = added(bpy.ops.object.armature_add)
    bpy.ops.object.mode_set(mode="EDIT")
    [lower] = rig.data.edit_bones
    upper = rig.data.edit_bones.new("upper")
    upper.head, upper.tail, upper.parent = (0, 0, 1), (0, 0, 2.4), lower
    bpy.ops.object.mode_set(mode="OBJECT")
    groups = [rod.vertex_groups.new(name=each.name) for each in rig.data.bones]
    for vertex in rod.data.vertices:
        vertex.co = vertex.co.x * 0.3, vertex.co.y * 0.3, 1.2 + 1.2 * vertex.co.z
        share = min(max(vertex.co.z - 0.6, 0), 1)
        for group, weight in zip(groups, (1 - share, share), strict=True):
            group.add([vertex.index], weight, "REPLACE")
    rod.parent = rig
    rod.modifiers.new("skin", "ARMATURE").object = rig
    lower, upper = rig.pose.bones
    sway = {frame: turn((0, 0, 1), 20 * math.sin(frame / 8)) for frame in range(0, 49, 8)}
    animate(lower, "rotation_quaternion", "LINEAR", sway)
    curl = {0: turn((1, 0, 2), 0), 20: turn((1, 0, 2), 70), 48: turn((1, 0, 2), -40)}
    animate(upper, "rotation_quaternion", "BEZIER", curl)


def add_swelling_ball():
    ball = added(bpy.ops.mesh.primitive_uv_sphere_add, radius=0.5, location=(-1.7, 0, 1))
    ball.shape_key_add()
    ribs, stretch = ball.shape_key_add(), ball.shape_key_add()
    for first, second in zip(ribs.data, stretch.data, strict=True):
        first.co *= 1 + 0.25 * math.sin(14 * first.co.z)
        second.co.z *= 1.8
    animate(ribs, "value", "LINEAR", {0: 0, 12: 1, 48: 0.2})
    animate(stretch, "value", "LINEAR", {0: 0, 12: 0.3, 48: 1})


def build():
    add_tentacle()
    add_swelling_ball()
    head = added(bpy.ops.mesh.primitive_monkey_add, size=0.8)
    animate(head, "location", "BEZIER", {0: (1, 0, 0.4), 17: (1.8, -1, 1.6), 48: (2, 1, 2)})
    spin = {frame: turn((0, 0.3, 1), 5 * frame) for frame in range(0, 49, 4)}
    animate(head, "rotation_quaternion", "LINEAR", spin)
    ring = added(bpy.ops.mesh.primitive_torus_add, major_radius=0.3, minor_radius=0.1)
    ring.parent = head
    animate(ring, "location", "CONSTANT", {0: (0, 0, 0.6), 18: (0.8, 0, 0), 36: (0, 0, -0.6)})
    animate(ring, "scale", "LINEAR", {0: (1, 1, 1), 48: (0.7, 1.5, 2)})
    camera = added(bpy.ops.object.camera_add)
    camera.rotation_quaternion = turn((1, 0, 0), 82)
    animate(camera, "location", "BEZIER", {0: (0.5, -8, 2.3), 48: (0, -7, 2.1)})


def main(file, width, height, *times):
    path = Path(file)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps = FPS
    scene.render.resolution_x, scene.render.resolution_y = int(width), int(height)
    if path.exists():
        bpy.ops.import_scene.gltf(filepath=file, disable_bone_shape=True)
    else:
        build()
        bpy.ops.export_scene.gltf(filepath=file, export_cameras=True, export_force_sampling=False)
    scene.camera = next(each for each in scene.objects if each.type == "CAMERA")
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 1
    scene.cycles.use_denoising = False
    scene.cycles.filter_width = 0.01
    scene.view_layers[0].use_pass_z = True
    scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    scene.render.image_settings.color_depth = "32"
    scene.render.image_settings.use_exr_interleave = True
    for number, time in enumerate(times):
        frame, share = divmod(float(time) * FPS, 1)
        scene.frame_set(int(frame), subframe=share)
        scene.render.filepath = str(path.with_name(f"depth-{number}.exr"))
        bpy.ops.render.render(write_still=True)


main(*sys.argv[1:])
