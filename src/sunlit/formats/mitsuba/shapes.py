"""`<shape>`. Each gives curves, or meshes, of which `placing.simplest` may yet make spheres."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sunlit.files.sources import blaming
from sunlit.formats import unit_shapes
from sunlit.formats.limits import check_object_count
from sunlit.formats.mitsuba.adapters import BSDFS
from sunlit.formats.mitsuba.animation import animation_of, track_of
from sunlit.formats.mitsuba.curves import curves, hair
from sunlit.formats.mitsuba.document import Plugin
from sunlit.formats.mitsuba.emitters import AREA_EMITTERS
from sunlit.formats.mitsuba.media import sides
from sunlit.formats.mitsuba.mesh_files import read_geometry
from sunlit.formats.mitsuba.meshes import Geometry, Treatment, placed_treatment, treat
from sunlit.formats.mitsuba.needs import needs_of
from sunlit.formats.mitsuba.nodes import MAX_REFERENCE_DEPTH, Builders, Node, Workshop
from sunlit.formats.mitsuba.obj_materials import split_by_material
from sunlit.formats.mitsuba.sides import BLACK, GREY
from sunlit.formats.mitsuba.subsurface import with_subsurface
from sunlit.formats.mitsuba.transforms import frame_about
from sunlit.formats.placing import placed
from sunlit.scene import transforms
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Blend, Material
from sunlit.scene.shapes import CLEAR, NO_SURFACE, Curves, Mesh
from sunlit.scene.transforms import Matrix

Piece: TypeAlias = Mesh | Curves

_UNEVEN = 1e-3


class _Surface(NamedTuple):
    material: Material
    light: AreaLight | None
    sides: dict[str, Any]


def _surface(node: Node) -> _Surface:
    node.ignore("silhouette_sampling_weight")
    light = node.child("emitter", AREA_EMITTERS)
    media = sides(node)
    default = NO_SURFACE if media and node.is_legacy else GREY
    material = with_subsurface(node, node.child("bsdf", BSDFS)) or (BLACK if light else default)
    if media and not light and material.total_opacity() == 0:
        material = NO_SURFACE
    if light and material.opacity != 1:  # In Sunlit, opacity would dim the light too.
        solid = replace(material, opacity=1)
        clear = replace(CLEAR, name=material.name)
        material = (
            Blend(clear, solid, material.opacity, name=material.name) if material.opacity else clear
        )
    if light and material.total_opacity() != 1:
        raise node.error("is not supported with an emitter and a mask within a blend")
    return _Surface(material, light, media)


def _finished(
    node: Node, geometry: Geometry, treatment: Treatment, to_world: Matrix, surface: _Surface
) -> Mesh:
    material, light, media = surface
    treatment = treatment._replace(needs=needs_of(node, material, light))
    with blaming(node.location):
        mesh = node.workshop.once((geometry, treatment), lambda: treat(geometry, treatment))
        name = node.element.attributes.get("id") or mesh.name or node.label()
        to_world = to_world @ mesh.to_world
        return replace(mesh, material=material, light=light, to_world=to_world, name=name, **media)


def _from_file(node: Node) -> list[Mesh]:
    is_obj = node.kind == "obj"
    has_creases = node.is_legacy and node.has("max_smooth_angle")
    treatment = Treatment(
        flips_v=not node.flag("flip_tex_coords", is_obj),
        is_inside_out=node.flag("flip_normals"),
        is_faceted=node.flag("face_normals"),
        welds_equal_vertices=is_obj and node.is_legacy,
        crease_degrees=node.number("max_smooth_angle", 0, 0, 180) if has_creases else None,
        is_turned_by_mirrors=not (node.is_legacy and node.kind == "serialized"),
    )
    to_world = node.transform()
    parts = split_by_material(node) if is_obj and node.is_legacy else None
    surface = _surface(node)
    return [
        _finished(
            node,
            geometry,
            placed_treatment(treatment, geometry.mesh, to_world),
            to_world,
            surface._replace(material=own or surface.material),
        )
        for geometry, own in parts or [(read_geometry(node), None)]
    ]


def _unit_shape(node: Node, to_world: Matrix, *, is_inside_out: bool = False) -> list[Mesh]:
    is_curved = node.kind in ("sphere", "disk", "cylinder")
    if not is_curved:
        node.ignore("face_normals")
    make = _UNIT_SHAPES[node.kind]
    geometry = node.workshop.once(make, lambda: Geometry(make(), is_curved=is_curved))
    treatment = Treatment(is_inside_out=node.flag("flip_normals") != is_inside_out)
    return [_finished(node, geometry, treatment, to_world, _surface(node))]


def _plain(node: Node) -> list[Mesh]:
    return _unit_shape(node, node.transform())


def _sphere(node: Node) -> list[Mesh]:
    centre = node.vector("center")
    to_world = node.transform() @ transforms.translate(centre.value if centre else (0, 0, 0))
    to_world[:3, :3] *= node.number("radius", 1)
    left, scales, right = np.linalg.svd(to_world[:3, :3])
    radius = math.hypot(*to_world[:3, 0])
    if not radius:
        return _left_out(node, "has no size")
    if np.ptp(scales) > _UNEVEN * radius:
        node.note("stays a sphere under an uneven scale, as in Mitsuba")
    to_world[:3, :3] = radius * left @ right
    is_mirrored = not node.is_legacy and bool(np.linalg.det(left @ right) < 0)
    return _unit_shape(node, to_world, is_inside_out=is_mirrored)


def _cylinder(node: Node) -> list[Mesh]:
    start, end = (
        np.array(point.value if (point := node.vector(name)) else default, float)
        for name, default in (("p0", (0, 0, 0)), ("p1", (0, 0, 1)))
    )
    if not (length := math.dist(start, end)):
        return _left_out(node, "has both ends at one point")
    radius = node.number("radius", 1)
    axes = transforms.translate(start)
    axes[:3, :3] = frame_about((end - start) / length, is_legacy=node.is_legacy)
    return _unit_shape(node, node.transform() @ axes * (radius, radius, length, 1))


def shapes_in(node: Node, builders: Builders[Sequence[Piece]]) -> list[Piece]:
    """Those of all children, counted before any instance is made."""
    children = node.take_children("shape")
    count = 0
    for child in children:
        if (plugin := node.workshop.document.target(child)).kind != "shapegroup":
            count += _count(node.workshop, plugin, depth=0)
        check_object_count(count, child.element.location)
    meshes: list[Piece] = []
    for child in children:
        meshes += node.build(child, builders)
        check_object_count(len(meshes), child.element.location)
    return meshes


def _count(workshop: Workshop, plugin: Plugin, depth: int) -> int:
    """Of the shapes that it stands for. What nests too deeply is refused when it is built."""

    def add_up() -> int:
        parts = map(workshop.document.target, plugin.children)
        return sum(_count(workshop, each, depth + 1) for each in parts if each.tag == "shape") or 1

    return workshop.once((_count, plugin), add_up) if depth < MAX_REFERENCE_DEPTH else 1


def _group(node: Node) -> list[Piece]:
    if node.has("to_world"):
        node.ignore("to_world")
        node.note('has a "to_world", which moves nothing, as in Mitsuba')
    meshes = shapes_in(node, _MEMBERS)
    if any(map(has_light, meshes)):
        raise node.error("may not hold an emitter, as Mitsuba does not instance them")
    return meshes


def has_light(piece: Piece) -> bool:
    return isinstance(piece, Mesh) and piece.light is not None


def _moving(build: Callable[[Node], Sequence[Piece]], node: Node) -> Sequence[Piece]:
    """As in 0.6, an animated shape is made where it is, and then moved as an instance."""
    if not node.is_animated():
        return build(node)
    track = animation_of(node)
    pieces = build(node)
    with blaming(node.location):
        return [placed(each, track) for each in pieces]


def _instance(node: Node) -> list[Piece]:
    if (meshes := node.child("shape", _GROUPS)) is None:
        raise node.error("needs a reference to a shapegroup")
    track = track_of(node)
    with blaming(node.location):
        return [placed(each, track) for each in meshes]


def _left_out(node: Node, cause: str) -> list[Mesh]:
    node.note(f"{cause}, and is left out")
    return _unused(node)


def _unused(node: Node) -> list[Mesh]:
    node.ignore_rest()
    return []


_UNIT_SHAPES = {
    "rectangle": unit_shapes.rectangle,
    "cube": unit_shapes.cube,
    "disk": unit_shapes.disk,
    "sphere": unit_shapes.sphere,
    "cylinder": unit_shapes.cylinder,
}
_GROUPS: Builders[list[Piece]] = {"shapegroup": _group}
_STILL: Builders[Sequence[Piece]] = {
    **dict.fromkeys(("obj", "ply", "serialized"), _from_file),
    **dict.fromkeys(("rectangle", "cube", "disk"), _plain),
    "sphere": _sphere,
    "cylinder": _cylinder,
    **dict.fromkeys(("linearcurve", "bsplinecurve"), curves),
    "hair": hair,
    "merge": lambda node: shapes_in(node, _MEMBERS),
}
_MEMBERS: Builders[Sequence[Piece]] = {
    kind: partial(_moving, each) for kind, each in _STILL.items()
}

SHAPES: Builders[Sequence[Piece]] = {**_MEMBERS, "instance": _instance, "shapegroup": _unused}
