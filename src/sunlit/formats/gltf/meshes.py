"""Primitives as meshes, which share their arrays wherever the file uses one again."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.gltf.accessors import Accessors, as_fractions
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.materials import Materials, Surface
from sunlit.formats.gltf.nodes import Hierarchy, instance_count, instance_transforms
from sunlit.formats.gltf.poses import Vertices, bend, joint_matrices, morph
from sunlit.formats.gltf.vertex_sources import FAN, TRIANGLES, PlainSource, source_of
from sunlit.scene.shapes import Mesh
from sunlit.scene.transforms import Matrix, identity


class Meshes:
    def __init__(self, hierarchy: Hierarchy, accessors: Accessors) -> None:
        self.skipped: dict[Entry, None] = {}
        self._accessors = accessors
        self._materials = Materials(accessors.storage)
        self._joints = functools.cache(lambda skin: joint_matrices(skin, hierarchy, accessors))
        self._mesh = functools.cache(self._read_primitive)
        self._shapes: dict[object, Mesh] = {}

    @staticmethod
    def count(node: Entry) -> int:
        """How many objects `place` gives at most, without reading them."""
        if "mesh" not in node:
            return 0
        return max(1, len(node.target("mesh", "meshes").children("primitives"))) * instance_count(
            node
        )

    def place(self, node: Entry, to_world: Matrix) -> Iterator[Mesh]:
        """An object for each primitive of each instance of a node's mesh."""
        mesh = node.target("mesh", "meshes")
        name = node.name or mesh.name or node.place
        weights = node.numbers("weights") or mesh.numbers("weights")
        instances = instance_transforms(node, self._accessors)
        for primitive in mesh.children("primitives"):
            is_skinned = "skin" in node and "JOINTS_0" in primitive.child("attributes")
            skin = node.target("skin", "skins") if is_skinned else None
            if (shape := self._mesh(primitive, weights, skin)) is None:
                continue
            # Joints alone place a skinned mesh.
            for number, matrix in enumerate((identity() if is_skinned else to_world) @ instances):
                label = name if len(instances) == 1 else f"{name}[{number}]"
                with blaming(node):
                    placed = replace(shape, to_world=matrix, name=label)
                yield placed

    def _read_primitive(
        self, primitive: Entry, weights: tuple[float, ...], skin: Entry | None
    ) -> Mesh | None:
        attributes = primitive.child("attributes")
        mode = primitive.integer("mode", TRIANGLES)
        if mode > FAN:
            raise primitive.error(f"mode must be from 0 to {FAN}, not {mode}")
        if mode < TRIANGLES or "POSITION" not in attributes:
            self.skipped[primitive] = None
            return None
        surface = self._materials.of(primitive)
        key = _data_key(primitive), weights, skin, surface.second_uv_set, surface.has_normal_map
        if key not in self._shapes:
            self._shapes[key] = self._read_shape(primitive, surface, weights, skin)
        if not len(self._shapes[key].triangles):
            return None
        return replace(self._shapes[key], material=surface.material, light=surface.light)

    def _read_shape(
        self, primitive: Entry, surface: Surface, weights: tuple[float, ...], skin: Entry | None
    ) -> Mesh:
        source = source_of(primitive, self._accessors)
        vertices = _read_vertices(source, surface)
        count = len(vertices["POSITION"])
        triangles = source.triangles(count)
        morph(vertices, primitive, weights, self._accessors)
        if skin is not None:
            self._accessors.storage.reserve(count, primitive)
            bend(vertices, source, self._joints(skin))
        if count > triangles.size:  # Some exporters give all primitives one pool of vertices.
            used, triangles = np.unique(triangles, return_inverse=True)
            vertices = {name: rows[used] for name, rows in vertices.items()}
        numbers = triangles.size + sum(rows.size for rows in vertices.values())
        self._accessors.storage.reserve(numbers, primitive)
        colors = vertices.get("COLOR_0")
        with blaming(primitive):
            return Mesh(
                vertices["POSITION"],
                triangles.reshape(-1, 3),
                normals=vertices.get("NORMAL"),
                # Their bitangents already point up the image, which is along Sunlit's v.
                tangents=vertices.get("TANGENT"),
                uvs=_upright(vertices.get("TEXCOORD_0")),
                second_uvs=_upright(vertices.get(f"TEXCOORD_{surface.second_uv_set}")),
                colors=None if colors is None else np.nan_to_num(as_fractions(colors)).clip(0, 1),
            )


def _data_key(primitive: Entry) -> object:
    """Equal for primitives that differ only in their material."""
    if primitive.children("targets") or primitive.child("extensions"):
        return primitive
    attributes = primitive.child("attributes")
    accessors = {name: attributes.integer(name) for name in attributes.values if name in attributes}
    indices = primitive.optional_target("indices", "accessors")
    return frozenset(accessors.items()), indices, primitive.integer("mode", TRIANGLES)


def _read_vertices(source: PlainSource, surface: Surface) -> Vertices:
    """The attributes that the surface has a use for."""
    wanted = {"NORMAL": [3], "COLOR_0": [3, 4], "TEXCOORD_0": [2]}
    if surface.second_uv_set:
        wanted[f"TEXCOORD_{surface.second_uv_set}"] = [2]
    if surface.has_normal_map and "NORMAL" in source.attributes:
        wanted["TANGENT"] = [4]
    positions = source.attribute("POSITION", [3])
    return {"POSITION": positions} | {
        name: source.attribute(name, widths, len(positions))
        for name, widths in wanted.items()
        if name in source.attributes
    }


def _upright(coordinates: NDArray[Any] | None) -> NDArray[Any] | None:
    """glTF counts down from an image's top, and Sunlit up from its bottom."""
    if coordinates is None:
        return None
    across, down = np.nan_to_num(coordinates.astype(np.float32), posinf=0, neginf=0).T
    return np.column_stack([across, 1 - down])
