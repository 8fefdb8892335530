"""A whole scene, but for its camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.buffers import NONE, Geometry, Object, Triangle, Vertex, World
from sunlit.pack.lights import Emitters, glowing_triangles, pack_lights
from sunlit.pack.materials import pack_materials
from sunlit.pack.meshes import PackedMesh, pack_mesh
from sunlit.scene.materials import Diffuse
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh
from sunlit.scene.transforms import identity

_ORIGIN_SAMPLES = 1000


@dataclass(frozen=True)
class PackedScene:
    """Coordinates in `world` are relative to `origin`, where floats are densest."""

    world: World
    flags: frozenset[Flag]
    origin: NDArray[np.float64]

    @property
    def has_light(self) -> bool:
        return len(self.world.lights.sources) > 0


def pack_scene(scene: Scene) -> PackedScene:
    meshes = sorted((mesh for mesh in scene.objects if not _is_dead_lamp(mesh)), key=_is_hidden)
    origin, flags = _choose_origin(meshes), set[Flag]()
    shift = identity()
    shift[:3, 3] = -origin
    packed = [pack_mesh(mesh, shift @ mesh.to_world) for mesh in meshes]
    materials = {key: row for row, key in enumerate(dict.fromkeys(m.material for m in meshes))}

    objects = types.zeros(Object, len(meshes))
    emitters: list[Emitters] = []
    primitives = lights = first_hidden = 0
    for index, (mesh, part) in enumerate(zip(meshes, packed, strict=True)):
        first_light = NONE
        if mesh.light and np.any(mesh.light.radiance) and len(part.triangles):
            emitters.append(glowing_triangles(part, mesh.light, primitives))
            first_light, lights = lights, lights + len(part.triangles)
        objects.array[index] = materials[mesh.material], primitives, first_light
        primitives += len(part.triangles)
        first_hidden = first_hidden if _is_hidden(mesh) else primitives

    geometry = Geometry(*_join(packed), objects, first_hidden)
    world = World(geometry, pack_materials([*materials], flags), pack_lights(emitters))
    return PackedScene(world, frozenset(flags), origin)


def _is_hidden(mesh: Mesh) -> bool:
    return mesh.light is not None and not mesh.light.visible


def _is_dead_lamp(mesh: Mesh) -> bool:
    """A mesh that is there only to give light, and gives none."""
    is_off = mesh.light is not None and not np.any(mesh.light.radiance)
    return is_off and (_is_hidden(mesh) or mesh.material == Diffuse(0))


def _choose_origin(meshes: Sequence[Mesh]) -> NDArray[np.float64]:
    """The median vertex, which a vast floor or a stray part does not drag away."""
    step = 1 + sum(len(mesh.positions) for mesh in meshes) // _ORIGIN_SAMPLES
    points = [m.positions[::step] @ m.to_world[:3, :3].T + m.to_world[:3, 3] for m in meshes]
    if not any(map(len, points)):
        return np.zeros(3)
    median: NDArray[np.float64] = np.median(np.concatenate(points), axis=0)
    return median


def _join(parts: Sequence[PackedMesh]) -> tuple[Buffer[Vertex], Buffer[Triangle]]:
    vertices = types.zeros(Vertex, sum(len(part.vertices) for part in parts))
    triangles = types.zeros(Triangle, sum(len(part.triangles) for part in parts))
    columns = triangles.array.view(np.int32).reshape(-1, 4)
    vertex = triangle = 0
    for index, part in enumerate(parts):
        vertices.array[vertex : vertex + len(part.vertices)] = part.vertices
        rows = columns[triangle : triangle + len(part.triangles)]
        rows[:, :3], rows[:, 3] = part.triangles + vertex, index
        vertex, triangle = vertex + len(part.vertices), triangle + len(part.triangles)
    return vertices, triangles
