"""Primitives as shapes, which share their arrays wherever the file uses one again."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sunlit.errors import FieldError
from sunlit.formats.gltf.accessors import Accessors
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.geometry import Geometry, read_geometry
from sunlit.formats.gltf.materials import Materials, Surface
from sunlit.formats.gltf.nodes import (
    Hierarchy,
    Visit,
    instance_count,
    instance_transforms,
    rest_weights,
)
from sunlit.formats.gltf.poses import Pose, read_skin
from sunlit.formats.gltf.vertex_sources import FAN, POINTS, TRIANGLES
from sunlit.formats.gltf.winding import turn_opposed_normals
from sunlit.formats.thickness import Drawn, with_radii
from sunlit.scene.transforms import Matrix, identity, mirrors

_IDENTITY = identity()


class Placement(NamedTuple):
    """One object. `visit` is the number of its node's, and `instance` its place within that."""

    node: Entry
    primitive: Entry
    geometry: Geometry
    surface: Surface
    to_world: Matrix
    name: str
    visit: int
    instance: Matrix
    pose: Pose


class Meshes:
    """Gathers what the nodes place, and then builds it all."""

    def __init__(self, hierarchy: Hierarchy, accessors: Accessors) -> None:
        self.placements: list[Placement] = []
        self._hierarchy = hierarchy
        self._accessors = accessors
        self._materials = Materials(accessors.storage)
        self._skin = functools.cache(lambda skin: read_skin(skin, hierarchy, accessors))
        self._primitives: dict[tuple[Entry, Pose], tuple[Geometry, Surface] | None] = {}
        self._geometries: dict[object, Geometry] = {}

    @staticmethod
    def count(node: Entry) -> int:
        """How many objects `place` adds at most, without reading them."""
        if "mesh" not in node:
            return 0
        primitives = node.target("mesh", "meshes").children("primitives")
        return max(1, len(primitives)) * instance_count(node)

    def place(self, visit: Visit, is_animated: bool = False) -> None:
        """Add an object for each primitive of each instance of a node's mesh.

        If it `is_animated`, its weights change or its joints move.
        """
        node = visit.node
        mesh = node.target("mesh", "meshes")
        name = node.name or mesh.name or node.place
        weights = rest_weights(node)
        instances = instance_transforms(node, self._accessors)
        for primitive in mesh.children("primitives"):
            pose = Pose(weights, is_animated=is_animated and "targets" in primitive)
            base = visit.to_world
            if "skin" in node and "JOINTS_0" in primitive.child("attributes"):
                # Joints alone place a skinned mesh, but its node still decides the winding.
                skin = self._skin(node.target("skin", "skins"))
                pose = Pose(weights, skin, bool(mirrors(base[None, :3, :3])[0]), is_animated)
                base = _IDENTITY
            if (primitive, pose) not in self._primitives:
                self._primitives[primitive, pose] = self._read_primitive(primitive, pose)
            if (found := self._primitives[primitive, pose]) is None:
                continue
            matrices = [base] if instances is None else base @ instances
            for number, matrix in enumerate(matrices):
                label = name if len(matrices) == 1 else f"{name}[{number}]"
                own = _IDENTITY if instances is None else instances[number]
                self.placements.append(
                    Placement(node, primitive, *found, matrix, label, visit.number, own, pose)
                )

    def looks_now(self, placements: Sequence[Placement]) -> list[dict[str, Any]]:
        """The material and the light of each, from the values that the JSON has now."""
        self._materials.forget()
        return [_looks(each.geometry, self._surface(each.primitive)) for each in placements]

    def build(self) -> list[Drawn]:
        turn_opposed_normals(self._geometries.values())
        originals: dict[Geometry, Drawn] = {}
        meshes = []
        for node, primitive, geometry, surface, to_world, name, *_ in self.placements:
            fields = _looks(geometry, surface)
            fields.update(to_world=to_world, name=name)
            try:
                if geometry in originals:
                    mesh = replace(originals[geometry], **fields)
                else:
                    mesh = geometry.shape(**fields)
                    originals[geometry] = mesh
                    geometry.vertices.clear()  # The mesh has its own copies.
            except FieldError as error:
                raise (node if error.field == "to_world" else primitive).error(str(error)) from None
            meshes.append(mesh)
        return with_radii(meshes)

    def _read_primitive(self, primitive: Entry, pose: Pose) -> tuple[Geometry, Surface] | None:
        attributes = primitive.child("attributes")
        mode = primitive.integer("mode", TRIANGLES)
        if mode > FAN:
            raise primitive.error(f"mode must be from 0 to {FAN}, not {mode}")
        if "POSITION" not in attributes:
            primitive.warn("it has no POSITION, and is skipped")
            return None
        surface = self._surface(primitive)
        data = primitive if mode == POINTS else _data_key(primitive, attributes)
        key = data, mode, pose, surface.uv_sets, surface.needs_tangents
        if (geometry := self._geometries.get(key)) is None:
            joints = pose.skin.joints(self._hierarchy.worlds) if pose.skin else None
            geometry = read_geometry(primitive, surface, pose, joints, self._accessors)
            self._geometries[key] = geometry
        geometry.is_two_sided &= surface.is_two_sided
        return (geometry, surface) if len(geometry.triangles) else None

    def _surface(self, primitive: Entry) -> Surface:
        is_surface = primitive.integer("mode", TRIANGLES) >= TRIANGLES
        read = self._materials.of if is_surface else self._materials.of_strands
        return read(primitive, is_painted="COLOR_0" in primitive.child("attributes"))


def _looks(geometry: Geometry, surface: Surface) -> dict[str, Any]:
    if geometry.is_surface:
        return {"material": surface.material, "light": surface.light}
    return {"material": surface.material}


def _data_key(primitive: Entry, attributes: Entry) -> object:
    """Equal for primitives that differ only in their material."""
    if "targets" in primitive or primitive.extension("KHR_draco_mesh_compression"):
        return primitive
    accessors = [
        (name, attributes.integer(name)) for name in attributes.values if name in attributes
    ]
    return frozenset(accessors), primitive.integer("indices", -1)
