"""Primitives as shapes, which share their arrays wherever the file uses one again."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

from sunlit.errors import FieldError
from sunlit.formats.gltf.accessors import Accessors
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.geometry import Geometry, read_geometry
from sunlit.formats.gltf.materials import Materials, Surface
from sunlit.formats.gltf.nodes import Hierarchy, instance_count, instance_transforms
from sunlit.formats.gltf.poses import Pose, read_skin
from sunlit.formats.gltf.vertex_sources import FAN, POINTS, TRIANGLES
from sunlit.formats.gltf.winding import turn_opposed_normals
from sunlit.formats.thickness import Drawn, with_radii
from sunlit.scene.transforms import Matrix, identity, mirrors


class _Placement(NamedTuple):
    node: Entry
    primitive: Entry
    geometry: Geometry
    surface: Surface
    to_world: Matrix
    name: str


class Meshes:
    """Gathers what the nodes place, and then builds it all."""

    def __init__(self, hierarchy: Hierarchy, accessors: Accessors) -> None:
        self._accessors = accessors
        self._materials = Materials(accessors.storage)
        self._skin = functools.cache(lambda skin: read_skin(skin, hierarchy, accessors))
        self._primitives: dict[tuple[Entry, Pose], tuple[Geometry, Surface] | None] = {}
        self._geometries: dict[object, Geometry] = {}
        self._placements: list[_Placement] = []

    @staticmethod
    def count(node: Entry) -> int:
        """How many objects `place` adds at most, without reading them."""
        if "mesh" not in node:
            return 0
        primitives = node.target("mesh", "meshes").children("primitives")
        return max(1, len(primitives)) * instance_count(node)

    def place(self, node: Entry, to_world: Matrix) -> None:
        """Add an object for each primitive of each instance of a node's mesh."""
        mesh = node.target("mesh", "meshes")
        name = node.name or mesh.name or node.place
        weights = node.numbers("weights") or mesh.numbers("weights")
        instances = instance_transforms(node, self._accessors)
        for primitive in mesh.children("primitives"):
            pose = Pose(weights)
            base = to_world
            if "skin" in node and "JOINTS_0" in primitive.child("attributes"):
                # Joints alone place a skinned mesh, but its node still decides the winding.
                skin = self._skin(node.target("skin", "skins"))
                pose = Pose(weights, skin, bool(mirrors(to_world[None, :3, :3])[0]))
                base = identity()
            if (primitive, pose) not in self._primitives:
                self._primitives[primitive, pose] = self._read_primitive(primitive, pose)
            if (found := self._primitives[primitive, pose]) is None:
                continue
            matrices = [base] if instances is None else base @ instances
            for number, matrix in enumerate(matrices):
                label = name if len(matrices) == 1 else f"{name}[{number}]"
                self._placements.append(_Placement(node, primitive, *found, matrix, label))

    def build(self) -> list[Drawn]:
        turn_opposed_normals(self._geometries.values())
        originals: dict[Geometry, Drawn] = {}
        meshes = []
        for node, primitive, geometry, surface, to_world, name in self._placements:
            fields: dict[str, Any] = {
                "material": surface.material,
                "to_world": to_world,
                "name": name,
            }
            if geometry.is_surface:
                fields["light"] = surface.light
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
        read_surface = self._materials.of if mode >= TRIANGLES else self._materials.of_strands
        surface = read_surface(primitive, is_painted="COLOR_0" in attributes)
        data = primitive if mode == POINTS else _data_key(primitive, attributes)
        key = data, mode, pose, surface.uv_sets, surface.needs_tangents
        if (geometry := self._geometries.get(key)) is None:
            geometry = read_geometry(primitive, surface, pose, self._accessors)
            self._geometries[key] = geometry
        geometry.is_two_sided &= surface.is_two_sided
        return (geometry, surface) if len(geometry.triangles) else None


def _data_key(primitive: Entry, attributes: Entry) -> object:
    """Equal for primitives that differ only in their material."""
    if "targets" in primitive or primitive.extension("KHR_draco_mesh_compression"):
        return primitive
    accessors = [
        (name, attributes.integer(name)) for name in attributes.values if name in attributes
    ]
    return frozenset(accessors), primitive.integer("indices", -1)
