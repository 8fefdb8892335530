"""The compiled materials, each against itself and against known values."""

import numpy as np
import pytest

from sunlit import Diffuse, Kiss
from sunlit.compiler.language import kernel
from sunlit.kernels.buffers import GLOSSY, Material
from sunlit.kernels.materials.bsdf import Scatter, eval_bsdf, lobes_of, sample_bsdf
from sunlit.kernels.materials.lobes import Response
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.pack.materials import pack_materials
from support.statistics import assert_follows, direction, uniform_pairs

MATERIALS = {
    "diffuse": Diffuse((0.2, 0.5, 0.9)),
    "kiss": Kiss(),
    "kiss metal": Kiss((0.9, 0.6, 0.2), metallic=1, roughness=0.35),
    "kiss brushed": Kiss(0.7, metallic=0.8, roughness=0.55, anisotropy=0.7),
    "kiss coated": Kiss((0.1, 0.2, 0.6), roughness=0.8, clearcoat=1, clearcoat_roughness=1),
    "kiss cloth": Kiss((0.5, 0.1, 0.1), roughness=1, specular=0, sheen=1),
}
VIEWS = {"steep": direction(0.95, 0.3), "slanted": direction(0.5, 2), "grazing": direction(0.2, 4)}

each_material = pytest.mark.parametrize("material", MATERIALS.values(), ids=MATERIALS)
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


@kernel
def evaluate(material: Material, outgoing: Vec3, incoming: Vec3) -> Response:
    return eval_bsdf(lobes_of(material, outgoing), outgoing, incoming)


@kernel
def sample(material: Material, outgoing: Vec3, u: Vec2) -> Scatter:
    return sample_bsdf(lobes_of(material, outgoing), outgoing, u)


def run(backend, function, materials, outgoing, last):
    rows = pack_materials(materials, set()).array
    arguments = np.broadcast_to(rows, len(last)), np.broadcast_to(outgoing, (len(last), 3)), last
    return backend.map(function, *arguments, flags=[GLOSSY])


@each_material
@each_view
def test_samples_follow_the_pdf(backend, material, view):
    drawn = run(backend, sample, [material], view, uniform_pairs(100_000))
    assert_follows(
        drawn["incoming"][drawn["pdf"] > 0],
        len(drawn),
        lambda incoming: run(backend, evaluate, [material], view, incoming)["pdf"],
    )


@each_material
@each_view
def test_the_weight_is_the_value_over_the_pdf(backend, material, view):
    drawn = run(backend, sample, [material], view, uniform_pairs(5000))
    found = run(backend, evaluate, [material], view, drawn["incoming"])
    np.testing.assert_allclose(drawn["pdf"], found["pdf"], rtol=1e-4)
    np.testing.assert_allclose(drawn["weight"] * found["pdf"][:, None], found["value"], rtol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(drawn["incoming"], axis=1), 1, atol=1e-5)


@each_material
def test_the_lobes_are_reciprocal(backend, material):
    a, b = (
        direction(0.02 + 0.98 * u, 7 * v) for u, v in (uniform_pairs(2000, i).T for i in (0, 1))
    )
    forward = run(backend, evaluate, [material], a, b)["value"] / b[:, 2:]
    backward = run(backend, evaluate, [material], b, a)["value"] / a[:, 2:]
    np.testing.assert_allclose(forward, backward, rtol=1e-3, atol=1e-7)


def test_kiss_matches_nano_kazen(backend, data):
    table = np.loadtxt(data / "reference/kiss_values.csv", delimiter=",", skiprows=1)
    materials = [Kiss(row[:3], *row[3:12]) for row in table]
    found = run(backend, evaluate, materials, table[:, 12:15], table[:, 15:18])
    np.testing.assert_allclose(found["value"], table[:, 18:], rtol=1e-3, atol=1e-9)
