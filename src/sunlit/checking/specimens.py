"""From any material to the untextured ones that stand for it, compiled and ready to probe."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sunlit.checking.directions import Array
from sunlit.checking.probes import Questions, probe_material
from sunlit.compiler import types
from sunlit.compiler.language import Buffer, uint
from sunlit.compiler.native import compile_native
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.materials.bsdf import Evaluation, Scatter
from sunlit.kernels.materials.lobes import OWN
from sunlit.kernels.materials.own import UNGUARDED
from sunlit.kernels.materials.records import BLENDS, PLACED
from sunlit.kernels.maths.vectors import ZERO, Vec3
from sunlit.kernels.textures.shaders import Site, raise_fault
from sunlit.pack.images import TextureBudget
from sunlit.pack.materials import pack_materials
from sunlit.pack.needs import needs_of, normal_maps, passes_light
from sunlit.pack.paging.waiting import call_on_host
from sunlit.pack.textures import DATA, REFLECTANCE, TexturePacker
from sunlit.scene.inputs import Texture
from sunlit.scene.materials import Blend, Material
from sunlit.scene.vectors import unit_or_zero

_POINTS = 1024
_MAX_SPOTS = 5


class _Spot(NamedTuple):
    material: Material
    label: str
    site: Site


@dataclass(frozen=True)
class Specimen:
    """One part of a material, with the values that its textures have at one point.

    A view from below the surface stands for its mirror image, on the surface's back.
    """

    material: Material
    label: str  # Which part and which values; empty if there is only one.
    site: Site
    row: int
    probe: Callable[[Questions], None]
    draws_anew: bool = False  # See `Questions`.
    held_view: Vec3 = ZERO

    @property
    def is_two_sided(self) -> bool:
        return passes_light(self.material)

    @property
    def is_drawn(self) -> bool:
        """Whether one of two lobes may be drawn to stand for both, so that only means are right."""
        return BLENDS in needs_of(self.material).flags

    @property
    def has_own_lobes(self) -> bool:
        return OWN in needs_of(self.material).flags

    def evaluate(self, outgoing: Array, incoming: Array) -> Array:
        """An array of `Evaluation`."""
        return self._ask(outgoing, incoming, len(incoming), 0).evaluations.array

    def sample(self, outgoing: Array, u: Array) -> Array:
        """An array of `Scatter`, for rows of three random numbers."""
        return self._ask(outgoing, u, 0, len(u)).scatters.array

    def _ask(self, outgoing: Array, given: Array, evaluations: int, scatters: int) -> Questions:
        views = np.broadcast_to(outgoing, given.shape)
        questions = Questions(
            self.row,
            self.site,
            self.draws_anew,
            self.held_view,
            Buffer[Vec3](np.ascontiguousarray(views, np.float32)),
            Buffer[Vec3](np.ascontiguousarray(given, np.float32)),
            types.zeros(Evaluation, evaluations),
            types.zeros(Scatter, scatters),
        )
        self.probe(questions)
        return questions


def specimens_of(material: Material) -> list[Specimen]:
    """A blend is right if each of its halves is, so those are taken one by one."""
    spots = [spot for path, part in _parts(material, "") for spot in _spots(part, path)]
    packer = TexturePacker(np.zeros(3))
    packed, flags = pack_materials([each.material for each in spots], packer)
    textures, _ = packer.finish(TextureBudget())
    kernel = compile_native(probe_material, flags | {UNGUARDED} | packer.host_flags())

    def probe(questions: Questions) -> None:
        call_on_host(lambda each: kernel(packed, each, questions), textures, packer.images.paged)
        raise_fault(textures.faults.array[0], flags)

    return [Specimen(*spot, row, probe) for row, spot in enumerate(spots)]


def _parts(material: Material, path: str) -> Iterator[tuple[str, Material]]:
    """Without their maps, which only turn the frame that the lobes are in."""
    if isinstance(material, Blend):
        yield from _parts(material.first, f"{path}.first")
        yield from _parts(material.second, f"{path}.second")
    else:
        bare: dict[str, Any] = dict.fromkeys([*normal_maps(material), "height_map", "back"])
        yield path and f"in {path[1:]}", replace(material, opacity=1.0, **bare)
    if material.back:
        yield from _parts(material.back, f"{path}.back")


def _spots(material: Material, path: str) -> list[_Spot]:
    """The material as it is at a few points: where its textures are extreme, and at random."""
    inputs = _textured_inputs(material)
    is_placed = PLACED in needs_of(material).flags
    spots: dict[str, _Spot] = {}
    for index in _telling_points(inputs):
        values = {name: each[index].tolist() for name, each in inputs.items()}
        point = _random_points()[index]
        facts = [f"{name}={_shown(value)}" for name, value in values.items()]
        if is_placed:
            facts.append(f"at.position={_shown(point['position'].tolist())}")
            facts.append(f"at.uv={_shown(point['first']['uv'].tolist())}")
        label = f"{path} where {', '.join(facts)}".strip() if facts else path
        site = Site(types.decode(point, TexturePoint), ZERO, uint(index))
        spots.setdefault(label, _Spot(replace(material, **values), label, site))
    return [*spots.values()]


def _telling_points(inputs: dict[str, Array]) -> list[int]:
    ends = []
    if inputs:
        levels = np.array([each.reshape(_POINTS, -1).mean(axis=1) for each in inputs.values()])
        ranks = levels.argsort(axis=1).argsort(axis=1).sum(axis=0)
        ends = [ranks.argmax(), ranks.argmin(), *levels.argmax(axis=1), *levels.argmin(axis=1)]
    return [*dict.fromkeys([*map(int, ends), *range(_MAX_SPOTS)])][:_MAX_SPOTS]


def _textured_inputs(material: Material) -> dict[str, Array]:
    """At random points, and clamped as in a render."""
    packer = TexturePacker(np.zeros(3))
    starts = {
        name: packer.add(texture, DATA if material.inputs()[name].is_data else REFLECTANCE)
        for name in material.ranges()
        if isinstance(texture := getattr(material, name), Texture)
    }
    textures, _ = packer.finish(TextureBudget())
    points = _random_points()
    found = {}
    for name, start in starts.items():
        low, high, is_color = material.ranges()[name]
        rgba = packer.evaluate(textures, start, points).astype(float)
        found[name] = np.fmin(np.fmax(rgba[:, :3] if is_color else rgba[:, 0], low), high)
        if material.__dataclass_fields__[name].type is int:
            found[name] = np.trunc(found[name])
    return found


@functools.cache
def _random_points() -> Array:
    """In the unit square of UVs, and in the cube of side 4 about the origin."""
    random = np.random.default_rng(0)
    points = np.zeros(_POINTS, types.dtype_of(TexturePoint))
    points["position"] = random.uniform(-2, 2, (_POINTS, 3))
    points["normal"] = unit_or_zero(random.normal(size=(_POINTS, 3)))
    points["color"] = 1
    points["first"]["uv"] = points["second"]["uv"] = random.random((_POINTS, 2))
    return points


def _shown(value: float | list[float]) -> str:
    if not isinstance(value, list):
        return f"{value:.3g}"
    channels = [*map(_shown, value)]
    return channels[0] if len(set(channels)) == 1 else f"({', '.join(channels)})"
