"""Sampling and evaluating compiled materials, away from any scene."""

import functools
from dataclasses import replace

import numpy as np
from scipy.stats import qmc

import sunlit
from sunlit.checking.directions import direction
from sunlit.checking.measures import carried
from sunlit.checking.probes import above, lobes_at
from sunlit.compiler.language import Buffer, kernel, uint
from sunlit.kernels.geometry.attributes import direction_point
from sunlit.kernels.materials.bsdf import Evaluation, Scatter, eval_bsdf, sample_bsdf
from sunlit.kernels.materials.lobes import FLAGS, OWN, SECOND_OWN, Lobes
from sunlit.kernels.materials.records import Materials
from sunlit.kernels.materials.sharpness import SHARP_WIDTH, only_sharp, sharp_chance
from sunlit.kernels.maths.vectors import UP, Vec2, Vec3
from sunlit.kernels.recipes import kinds_of
from sunlit.kernels.textures.shaders import Site
from sunlit.pack.materials import pack_materials
from sunlit.pack.textures import TexturePacker
from support import outsiders  # noqa: F401  A material from outside the package is found too.

# Other tests declare odd materials of their own.
KINDS = [kind for kind in kinds_of(sunlit.Material) if "test_" not in kind.__module__]
VIEWS = {"steep": direction(0.95, 0.3), "slanted": direction(0.5, 2), "grazing": direction(0.2, 4)}
_BUILT_IN_LOBES = {*FLAGS.values()} - {OWN, SECOND_OWN}
FILM_COSINES = np.array([1, 0.85, 0.7, 0.4, 0.2, 0.1])


@kernel
def lobes_in(materials: Materials, row: int, outgoing: Vec3, exterior: float) -> Lobes:
    return lobes_at(materials, row, outgoing, exterior, Site(direction_point(UP), UP, uint(0)))


@kernel
def lobes_of(materials: Materials, row: int, outgoing: Vec3) -> Lobes:
    return replace(lobes_in(materials, row, outgoing, 1.0), sharp_width=SHARP_WIDTH)


@kernel
def evaluate(materials: Materials, row: int, outgoing: Vec3, incoming: Vec3) -> Evaluation:
    return eval_bsdf(lobes_of(materials, row, outgoing), above(outgoing), incoming)


@kernel
def sample(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    return sample_bsdf(lobes_of(materials, row, outgoing), above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def sample_in(materials: Materials, row: int, outgoing: Vec3, u: Vec3, exterior: float) -> Scatter:
    lobes = lobes_in(materials, row, outgoing, exterior)
    return sample_bsdf(lobes, above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def sample_deep(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    lobes = lobes_of(materials, row, outgoing)
    return sample_bsdf(lobes, above(outgoing), Vec2(u.x, u.y), u.z, 10)


@kernel
def sample_sharp(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    lobes = only_sharp(lobes_of(materials, row, outgoing))
    return sample_bsdf(lobes, above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def chance_at(materials: Materials, row: int, outgoing: Vec3, width: float) -> float:
    return sharp_chance(lobes_of(materials, row, outgoing), width)


def run(backend, function, materials, outgoing, last, *constants, limited=True, alone=False):
    """One kernel for all kinds serves all tests, unless the materials are compiled `alone`."""
    packed, flags = _packed(tuple(materials), alone)
    if not limited:  # With a faint albedo, KISS has nothing to limit.
        faint = Buffer(np.full_like(packed.albedos.reflection.array, 1e-3))
        packed = replace(packed, albedos=replace(packed.albedos, reflection=faint))
    rows = np.broadcast_to(np.arange(len(materials)), len(last))
    arguments = rows, np.broadcast_to(outgoing, (len(last), 3)), last
    arguments += tuple(np.full(len(last), each) for each in constants)
    return backend.map(
        function, packed, *arguments, flags=flags if alone else flags | _BUILT_IN_LOBES
    )


@functools.lru_cache(maxsize=4)
def _packed(materials, alone):
    others = [] if alone else [kind() for kind in KINDS]
    return pack_materials([*materials, *others], TexturePacker(np.zeros(3)))


def random_triples(count):
    return np.random.default_rng(0).random((count, 3), np.float32)


def albedo(backend, material, views):
    """The share of light that is returned for each view, by quasi-random integration."""
    drawn = draw(backend, sample, material, views)
    assert np.isfinite(drawn.view(np.float32)).all(), material
    return carried(drawn).mean(1, dtype=float)


def draw(backend, function, material, views, *constants):
    """A row of quasi-random samples for each view."""
    points = np.tile(qmc.Sobol(3, seed=0).random(4096), (len(views), 1))
    drawn = run(backend, function, [material], np.repeat(views, 4096, 0), points, *constants)
    return drawn.reshape(len(views), -1)
