"""The list of lights, and the tree over them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.records import BULBS, Geometry
from sunlit.kernels.lights.punctual import PUNCTUAL_RECIPES
from sunlit.kernels.lights.records import (
    BEAMED_LIGHTS,
    COATED_LIGHTS,
    INTANGIBLE_LIGHTS,
    PATTERNED_LAMPS,
    PUNCTUAL,
    SPOT_FALLOFFS,
    SUN_DISCS,
    TEXTURED_LIGHTS,
    Environment,
    Light,
    LightKind,
    LightNode,
    Lights,
    Punctual,
    SunDisc,
)
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.hierarchy import ORIENTED, Emission
from sunlit.kernels.precompute.light_tree import LightTree, build_light_tree
from sunlit.kernels.recipes import recipe_for
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.hierarchy import new_hierarchy
from sunlit.pack.light_patterns import Bake, beam_brightness, surface_brightness
from sunlit.pack.looks import Looks
from sunlit.pack.meshes import area_normals
from sunlit.pack.motion import moving_rows, swept_boxes, swept_spheres
from sunlit.pack.sized_lights import Bulb, disc_of
from sunlit.pack.slots import CaseNumbers, Slot, constant_slot
from sunlit.pack.splicing import ranges
from sunlit.scene import lights as scene
from sunlit.scene.lights import AreaLight
from sunlit.scene.memo import Memo
from sunlit.scene.vectors import unit_or_zero

_FAINTEST = 1e-18  # Relative to the strongest. Every light keeps some chance.


class Emitters(NamedTuple):
    """Some lights, a row each, and what the tree needs to know of them."""

    sources: NDArray[Any]
    corners: NDArray[Any]  # Three points whose box holds the light.
    facing: NDArray[Any]
    intensity: NDArray[Any]


class PackedLights(NamedTuple):
    """`firsts` has the first light of each glowing object."""

    buffers: Lights
    flags: set[Flag]
    firsts: NDArray[np.intp]


def pack_lights(
    geometry: PackedGeometry, glows: Mapping[int, AreaLight], punctual: Sequence[scene.Light],
    bulbs: Sequence[Bulb], looks: Looks, environment: Environment, memo: Memo,
) -> PackedLights:  # fmt: skip
    """`glows` are by object. The last are those of the `bulbs`."""
    packer = _LightPacker(glows, punctual, bulbs, looks)
    lights, firsts = packer.finish(geometry, environment, memo)
    return PackedLights(lights, packer.flags(), firsts)


class _LightPacker:
    def __init__(
        self, glows: Mapping[int, AreaLight], punctual: Sequence[scene.Light],
        bulbs: Sequence[Bulb], looks: Looks,
    ) -> None:  # fmt: skip
        self._looks = looks
        self._lamps = [each for each in punctual if each.place() is not None]
        self._suns = [each for each in punctual if each.place() is None]
        self._bulbs = bulbs
        self._patterns = looks.patterns
        self._glows = {index: _row(each, looks.glows.get(index)) for index, each in glows.items()}
        self._kinds = CaseNumbers(PUNCTUAL_RECIPES)
        self._slots: list[Slot] = []

    def finish(
        self, geometry: PackedGeometry, environment: Environment, memo: Memo
    ) -> tuple[Lights, NDArray[np.intp]]:
        bake = self._looks.bake
        primitives = [geometry.primitives[index] for index in self._glows]
        counts = np.array([*map(len, primitives)], int)
        rows = np.array([*self._glows.values()], types.dtype_of(Light))
        surfaces = len(rows) - len(self._bulbs)
        bodies = rows[surfaces:]
        bodies["primitive"] = [each.start for each in primitives[surfaces:]]
        is_textured = (rows["texture"] != NONE).any()
        glowing = memo.call(
            _glowing_objects,
            rows[:surfaces],
            primitives[:surfaces],
            _forms_of(geometry, [*self._glows][:surfaces]),
            self._looks.textures if is_textured else None,
            geometry=geometry.buffers,
            bake=bake,
        )
        bulbs = _bulbs(self._bulbs, bodies, self._points(self._bulbs, bake))
        groups = [glowing, bulbs, self._points(self._lamps, bake)]
        ordered, tree = memo.call(_light_tree, groups, memo=memo)
        origin = self._looks.origin
        lamp_rows = [self._punctual(each, origin) for each in self._lamps]
        sun_rows = [self._punctual(each, origin) for each in self._suns]
        bulb_rows = [self._punctual(each, np.array(each.position)) for each in self._bulbs]
        lights = Lights(
            sources=ordered,
            tree=tree,
            lamps=types.buffer_of(Punctual, lamp_rows),
            suns=types.buffer_of(Punctual, sun_rows),
            discs=types.buffer_of(SunDisc, [*map(disc_of, self._suns)]),
            bulbs=types.buffer_of(Punctual, bulb_rows),
            slots=Buffer[Vec4](np.array(self._slots, np.float32).reshape(-1, 4)),
            environment=environment,
        )
        return lights, np.cumsum(counts) - counts

    def flags(self) -> set[Flag]:
        """Once finished."""
        glows = self._glows.values()
        is_coated = any(row.coat != NONE for row in glows)
        is_beamed = any(row.beam != NONE for row in glows)
        is_intangible = not all(row.is_tangible for row in glows)
        spots = (each for each in (*self._lamps, *self._bulbs) if isinstance(each, scene.SpotLight))
        present = {
            PUNCTUAL: bool(self._lamps or self._suns) or is_intangible,
            BULBS: bool(self._bulbs),
            SPOT_FALLOFFS: any(each.falloff != "squared" for each in spots),
            PATTERNED_LAMPS: bool(self._patterns),
            SUN_DISCS: any(disc_of(each).depth for each in self._suns),
            TEXTURED_LIGHTS: is_coated or is_beamed or any(row.texture != NONE for row in glows),
            COATED_LIGHTS: is_coated,
            BEAMED_LIGHTS: is_beamed,
            INTANGIBLE_LIGHTS: is_intangible,
        }
        return self._kinds.flags() | {flag for flag, is_present in present.items() if is_present}

    def _points(self, lights: Sequence[scene.Light], bake: Bake) -> Emitters:
        sources = np.zeros(len(lights), types.dtype_of(Light))
        sources["kind"] = LightKind.LAMP
        sources["primitive"] = range(len(lights))
        places = np.reshape([each.place() for each in lights], (-1, 1, 3)) - self._looks.origin
        facing = np.array([each.facing() for each in lights]).reshape(-1, 3)
        intensity = np.array([np.mean(each.color()) for each in lights])
        for row, each in enumerate(lights):
            if each in self._patterns:  # A beam that the samples miss must not be starved.
                intensity[row] *= beam_brightness(each, self._patterns[each], bake) or 1
        return Emitters(sources, np.repeat(places, 3, axis=1), facing, intensity)

    def _punctual(self, light: scene.Light, origin: NDArray[np.float64]) -> Punctual:
        recipe = recipe_for(type(light))
        pattern = self._patterns.get(light, NONE)
        row = Punctual(self._kinds.of(recipe.kernel), len(self._slots), pattern)
        for name, declared in recipe.inputs.items():
            self._slots.append(constant_slot(getattr(light, name), declared, origin))
        return row


class _Row(NamedTuple):
    """A `Light`, in a form that NumPy takes as it is."""

    radiance: Any
    kind: int
    primitive: int
    leaf: int
    two_sided: bool
    is_tangible: bool
    texture: int
    coat: int
    beam: int


def _row(light: AreaLight, textures: tuple[int, int, int] | None) -> _Row:
    """What the rows of an object's primitives share."""
    texture, coat, beam = textures or (NONE, NONE, NONE)
    radiance = light.radiance if texture == NONE else (1, 1, 1)
    kind = LightKind.TRIANGLE
    return _Row(radiance, kind, NONE, NONE, light.two_sided, light.tangible, texture, coat, beam)


def _forms_of(packed: PackedGeometry, objects: list[int]) -> list[object]:
    """All that is stored of where some glowing objects are."""
    geometry = packed.buffers
    stored = packed.stored
    meshes = [stored.meshes[each] for each in np.flatnonzero(np.isin(stored.owners, objects))]
    starts = np.array([packed.primitives[each].start for each in objects], int)
    is_ball = (starts >= geometry.first_sphere) & (starts < geometry.first_polyhedron)
    spheres = geometry.spheres.array[starts[is_ball] - geometry.first_sphere]
    return [meshes, spheres, geometry.first_sphere, geometry.motions, geometry.keys]


def _glowing_objects(
    rows: NDArray[Any], primitives: list[range], _forms: object, _textures: object, *,
    geometry: Geometry, bake: Bake,
) -> Emitters:  # fmt: skip
    counts = np.array([*map(len, primitives)], int)
    sources = np.repeat(rows, counts)
    sources["primitive"] = ranges(np.array([each.start for each in primitives], int), counts)
    return _glowing(geometry, sources, bake)


def _glowing(geometry: Geometry, sources: NDArray[Any], bake: Bake) -> Emitters:
    corners = np.zeros((len(sources), 3, 3), np.float32)
    facing = np.zeros((len(sources), 3))
    intensity = sources["radiance"].mean(axis=1, dtype=float)
    is_sphere = sources["primitive"] >= geometry.first_sphere

    sources["kind"][is_sphere] = LightKind.SPHERE
    spheres = geometry.spheres.array[sources["primitive"][is_sphere] - geometry.first_sphere]
    radii = spheres["radius"].astype(float)[:, None]
    centres = spheres["anchor"] + radii * spheres["inward"]
    corners[is_sphere] = np.stack([centres - radii, centres + radii, centres], axis=1)
    intensity[is_sphere] *= np.pi * radii[:, 0] ** 2

    flat = sources[~is_sphere]
    triangles = geometry.triangles.array[flat["primitive"]]
    indices = np.column_stack([triangles[corner] for corner in "abc"])
    corners[~is_sphere] = geometry.vertices.array["position"][indices]
    normals = area_normals(corners[~is_sphere])
    facing[~is_sphere] = unit_or_zero(normals) * (flat["two_sided"] == 0)[:, None]
    areas = np.linalg.norm(normals, axis=1) / 2
    order = np.argsort(flat["texture"], kind="stable")
    textures, starts = np.unique(flat["texture"][order], return_index=True)
    for texture, rows in zip(textures.tolist(), np.split(order, starts[1:]), strict=False):
        if texture != NONE:
            areas[rows] *= surface_brightness(geometry, indices[rows], texture, bake)
    intensity[~is_sphere] *= areas

    # A light that moves may be anywhere in the box that it sweeps, and face any way.
    moving = moving_rows(geometry, spheres["object"])
    rows = np.flatnonzero(is_sphere)[moving]
    lower, upper = swept_spheres(geometry, sources["primitive"][rows] - geometry.first_sphere)
    corners[rows] = np.stack([lower, upper, upper], axis=1)
    moving = moving_rows(geometry, triangles["object"])
    rows = np.flatnonzero(~is_sphere)[moving]
    box = corners[rows].min(axis=1), corners[rows].max(axis=1)
    lower, upper = swept_boxes(geometry, triangles["object"][moving], *box)
    corners[rows] = np.stack([lower, upper, upper], axis=1)
    facing[rows] = 0
    return Emitters(sources, corners, facing, intensity)


def _bulbs(bulbs: Sequence[Bulb], sources: NDArray[Any], points: Emitters) -> Emitters:
    radii = np.array([each.radius for each in bulbs]).reshape(-1, 1)
    sources["kind"] = LightKind.SPHERE
    sources["radiance"] = 1 / (np.pi * radii**2)  # Its pattern is its intensity.
    centres = points.corners[:, 0]
    rears = centres - radii * points.facing  # The tree takes no light to go behind the corners.
    corners = np.stack([centres - radii, centres + radii, rears], axis=1)
    return Emitters(sources, corners, points.facing, points.intensity)


def _light_tree(
    groups: Sequence[Emitters], *, memo: Memo
) -> tuple[Buffer[Light], Buffer[LightNode]]:
    sources = np.concatenate([group.sources for group in groups])
    if not len(sources):
        return Buffer(sources), types.zeros(LightNode, 0)
    corners = np.concatenate([group.corners for group in groups], dtype=np.float32)
    intensity = np.concatenate([group.intensity for group in groups])
    emissions = types.zeros(Emission, len(sources))
    emissions.array["facing"] = np.concatenate([group.facing for group in groups])
    emissions.array["power"] = np.maximum(intensity / (intensity.max() or 1), _FAINTEST)
    nodes, order = memo.call(_build_tree, corners, emissions)
    sources["leaf"][order] = np.arange(len(sources))
    return Buffer(sources), nodes


def _build_tree(
    corners: NDArray[np.float32], emissions: Buffer[Emission]
) -> tuple[Buffer[LightNode], NDArray[np.int32]]:
    """The nodes, and the lights in the order of the leaves."""
    hierarchy = new_hierarchy(corners.min(axis=1), corners.max(axis=1), emissions, max_leaf_size=1)
    tree = LightTree(Buffer(corners.reshape(-1, 3)), types.zeros(LightNode, len(hierarchy.nodes)))
    compile_once(build_light_tree, (ORIENTED,))(hierarchy, tree)
    return tree.nodes, hierarchy.items.array["id"].copy()
