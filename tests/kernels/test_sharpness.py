"""Which lobes pass photons on."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    Diffuse,
    Glass,
    Kiss,
    Mirror,
    Phong,
    Principled,
    RoughGlass,
    RoughMetal,
    RoughPlastic,
)
from sunlit.kernels.materials.sharpness import CLEAR_WIDTH
from support.caustics import clear
from support.lobes import (
    VIEWS,
    chance_at,
    draw,
    evaluate,
    random_triples,
    run,
    sample,
    sample_sharp,
)


@pytest.mark.parametrize(
    ("material", "width"),
    [
        (RoughMetal(0.3), 0.09),
        (RoughGlass(0.2), 0.04),
        (Principled(metallic=1, roughness=0.5), 0.25),
        (Kiss(metallic=1, roughness=0.2, anisotropy=-0.5), 0.06),
        (Phong(1, 0, 1, 198, 0, 0), 0.1),
    ],
)
def test_a_lobe_is_sharp_from_its_own_width_on(backend, material, width):
    found = run(backend, chance_at, [material], VIEWS["steep"], width * np.array([0.99, 1.01]))
    np.testing.assert_allclose(found, [0, 1], atol=1e-6)


def test_deltas_are_always_sharp_and_matte_lobes_never(backend):
    velvet = Principled(0.5, specular=0, sheen_color=1, sheen_roughness=0.1)
    materials = [Mirror(), Glass(), clear(roughness=0.1), Diffuse(), velvet, Diffuse(0)]
    widths = np.array([0, 0, CLEAR_WIDTH, 10, 10, 10])
    found = run(backend, chance_at, materials, VIEWS["steep"], widths)
    np.testing.assert_allclose(found, [1, 1, 1, 0, 0, 0], atol=1e-6)


def test_the_sharp_part_of_a_value_is_that_of_the_sharp_lobes(backend):
    view = VIEWS["slanted"]
    incoming = run(backend, sample, [RoughMetal(0.3)], view, random_triples(500))["incoming"]
    coated = Principled(0.8, roughness=0.6, clearcoat=1, clearcoat_roughness=0.2)
    coat = replace(coated, base_color=0, specular=0)
    found, alone = (run(backend, evaluate, [each], view, incoming) for each in (coated, coat))
    assert found["value"].sum() > found["sharp"].sum() > 0
    np.testing.assert_allclose(found["sharp"], alone["value"], rtol=1e-5)


@pytest.mark.parametrize(
    "material",
    [
        Principled((0.8, 0.3, 0.1), 0.5, 0.2, sheen_color=0.3, iridescence=1),
        Principled(0.7, roughness=0.7, transmission=0.5, clearcoat=1),
        Principled((0.9, 0.5, 0.2), roughness=0, transmission=0.5),
        Phong((0.9, 0.5, 0.3), 0.2, 0.4, 30, 0.1, 0.2),
        Phong((0.9, 0.5, 0.3), 0.4, 0.4, 1000, 0, 0),
        RoughPlastic(0.3, 0.2),
        Diffuse(),
    ],
)
def test_sampling_only_the_sharp_lobes_gives_the_sharp_part(backend, material):
    views = np.array([*VIEWS.values()])
    whole, sharp = (draw(backend, each, material, views) for each in (sample, sample_sharp))
    np.testing.assert_array_equal(sharp["sharp"], sharp["weight"])
    np.testing.assert_allclose(sharp["weight"].mean(1), whole["sharp"].mean(1), atol=2e-3)
