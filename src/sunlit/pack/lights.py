"""The list of lights, and the tree over them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.native import compile_native
from sunlit.kernels.geometry.records import BULBS, Geometry
from sunlit.kernels.lights.punctual import PUNCTUAL_RECIPES
from sunlit.kernels.lights.records import (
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
from sunlit.kernels.maths.vectors import ONE, Vec3, Vec4
from sunlit.kernels.precompute.hierarchy import ORIENTED, Emission
from sunlit.kernels.precompute.light_tree import LightTree, build_light_tree
from sunlit.kernels.recipes import recipe_for
from sunlit.kernels.textures.records import Textures
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.hierarchy import new_hierarchy
from sunlit.pack.light_patterns import Bake, beam_brightness, surface_brightness
from sunlit.pack.meshes import area_normals
from sunlit.pack.motion import moving_rows, swept_boxes, swept_spheres
from sunlit.pack.sized_lights import Bulb, disc_of
from sunlit.pack.slots import CaseNumbers, Slot, constant_slot
from sunlit.pack.textures import BY_DIRECTION, DATA, RADIANCE, TexturePacker
from sunlit.scene import lights as scene
from sunlit.scene.lights import AreaLight
from sunlit.scene.textures import ColorInput, Texture
from sunlit.scene.vectors import unit_or_zero

_FAINTEST = 1e-18  # Relative to the strongest. Every light keeps some chance.


@dataclass(frozen=True)
class Emitters:
    """Some lights, a row each, and what the tree needs to know of them."""

    sources: NDArray[Any]
    corners: NDArray[Any]  # Three points whose box holds the light.
    facing: NDArray[Any]
    intensity: NDArray[Any]


class LightPacker:
    """Asks `textures` for what the lights need. `finish` follows the textures' own."""

    def __init__(
        self, glows: Mapping[int, tuple[AreaLight, ColorInput]], punctual: Sequence[scene.Light],
        bulbs: Sequence[Bulb], textures: TexturePacker,
    ) -> None:  # fmt: skip
        """`glows` are by object, each with the opacity of its surface. The last are the `bulbs`."""
        self._textures = textures
        self._lamps = [each for each in punctual if each.place() is not None]
        self._suns = [each for each in punctual if each.place() is None]
        self._bulbs = bulbs
        self._patterns = {
            id(each): textures.add(pattern, BY_DIRECTION)
            for each in (*self._lamps, *bulbs)
            if isinstance(each, scene.Lamp) and (pattern := each.mapped_pattern())
        }
        self._glows = {index: self._request(*glow) for index, glow in glows.items()}
        self._kinds = CaseNumbers(PUNCTUAL_RECIPES)
        self._slots: list[Slot] = []

    def finish(
        self, geometry: PackedGeometry, textures: Textures, environment: Environment
    ) -> Lights:
        """Also tells each glowing object where its lights are."""
        bake = functools.partial(self._textures.bake, textures)
        primitives = [geometry.primitives[index] for index in self._glows]
        counts = np.array([*map(len, primitives)], int)
        firsts = np.cumsum(counts) - counts
        geometry.buffers.objects.array["first_light"][[*self._glows]] = firsts
        sources = np.repeat(types.buffer_of(Light, self._glows.values()).array, counts)
        starts = np.array([each.start for each in primitives], int)
        sources["primitive"] = np.arange(len(sources)) + np.repeat(starts - firsts, counts)
        origin = self._textures.origin
        surfaces, bodies = np.split(sources, [len(sources) - len(self._bulbs)])
        glowing = _glowing(geometry.buffers, surfaces, bake)
        bulbs = _bulbs(self._bulbs, bodies, self._points(self._bulbs, bake))
        ordered, tree = _light_tree([glowing, bulbs, self._points(self._lamps, bake)])
        lamp_rows = [self._punctual(each, origin) for each in self._lamps]
        sun_rows = [self._punctual(each, origin) for each in self._suns]
        bulb_rows = [self._punctual(each, np.array(each.position)) for each in self._bulbs]
        return Lights(
            sources=ordered,
            tree=tree,
            lamps=types.buffer_of(Punctual, lamp_rows),
            suns=types.buffer_of(Punctual, sun_rows),
            discs=types.buffer_of(SunDisc, [*map(disc_of, self._suns)]),
            bulbs=types.buffer_of(Punctual, bulb_rows),
            slots=Buffer[Vec4](np.array(self._slots, np.float32).reshape(-1, 4)),
            environment=environment,
        )

    def flags(self) -> set[Flag]:
        """Once finished."""
        glows = self._glows.values()
        is_coated = any(row.coat != NONE for row in glows)
        is_intangible = not all(row.is_tangible for row in glows)
        spots = (each for each in (*self._lamps, *self._bulbs) if isinstance(each, scene.SpotLight))
        present = {
            PUNCTUAL: bool(self._lamps or self._suns) or is_intangible,
            BULBS: bool(self._bulbs),
            SPOT_FALLOFFS: any(each.falloff != "squared" for each in spots),
            PATTERNED_LAMPS: bool(self._patterns),
            SUN_DISCS: any(disc_of(each).depth for each in self._suns),
            TEXTURED_LIGHTS: is_coated or any(row.texture != NONE for row in glows),
            COATED_LIGHTS: is_coated,
            INTANGIBLE_LIGHTS: is_intangible,
        }
        return self._kinds.flags() | {flag for flag, is_present in present.items() if is_present}

    def _request(self, light: AreaLight, opacity: ColorInput) -> Light:
        """What the rows of an object's primitives share."""
        radiance = ONE
        texture = NONE
        if isinstance(light.radiance, Texture):
            texture = self._textures.add(light.radiance, RADIANCE, opacity)
        else:
            radiance = Vec3(*np.ravel(light.radiance))
        coat = NONE if light.coat == 0 else self._textures.add(light.coat, DATA)
        return Light(
            radiance, LightKind.TRIANGLE, NONE, NONE, light.two_sided, light.tangible, texture, coat
        )

    def _points(self, lights: Sequence[scene.Light], bake: Bake) -> Emitters:
        sources = np.zeros(len(lights), types.dtype_of(Light))
        sources["kind"] = LightKind.LAMP
        sources["primitive"] = range(len(lights))
        places = np.reshape([each.place() for each in lights], (-1, 1, 3)) - self._textures.origin
        facing = np.array([each.facing() for each in lights]).reshape(-1, 3)
        intensity = np.array([np.mean(each.color()) for each in lights])
        for row, each in enumerate(lights):
            if id(each) in self._patterns:  # A beam that the samples miss must not be starved.
                intensity[row] *= beam_brightness(each, self._patterns[id(each)], bake) or 1
        return Emitters(sources, np.repeat(places, 3, axis=1), facing, intensity)

    def _punctual(self, light: scene.Light, origin: NDArray[np.float64]) -> Punctual:
        recipe = recipe_for(type(light))
        pattern = self._patterns.get(id(light), NONE)
        row = Punctual(self._kinds.of(recipe.kernel), len(self._slots), pattern)
        for name, declared in recipe.inputs.items():
            self._slots.append(constant_slot(getattr(light, name), declared, origin))
        return row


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


def _light_tree(groups: Sequence[Emitters]) -> tuple[Buffer[Light], Buffer[LightNode]]:
    sources = np.concatenate([group.sources for group in groups])
    if not len(sources):
        return Buffer(sources), types.zeros(LightNode, 0)
    corners = np.concatenate([group.corners for group in groups], dtype=np.float32)
    intensity = np.concatenate([group.intensity for group in groups])
    emissions = types.zeros(Emission, len(sources))
    emissions.array["facing"] = np.concatenate([group.facing for group in groups])
    emissions.array["power"] = np.maximum(intensity / (intensity.max() or 1), _FAINTEST)
    hierarchy = new_hierarchy(corners.min(axis=1), corners.max(axis=1), emissions, max_leaf_size=1)
    tree = LightTree(Buffer(corners.reshape(-1, 3)), types.zeros(LightNode, len(hierarchy.nodes)))
    compile_native(build_light_tree, [ORIENTED])(hierarchy, tree)
    sources["leaf"][hierarchy.items.array["id"]] = np.arange(len(sources))
    return Buffer(sources), tree.nodes
