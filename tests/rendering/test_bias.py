"""Renders against closed forms, and against each other."""

from dataclasses import replace

import pytest

from sunlit.kernels import integrator
from sunlit.kernels.transport import direct_light
from support.closed_forms import check_furnace, check_lamp_over_floor
from support.kernels import define
from support.scenes import assert_same_light, picture, still_life

STRATEGIES = ["path_mis", "path_mats", "path_ems"]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_polygon_lamp_over_a_floor(device, strategy):
    check_lamp_over_floor(device, strategy)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_furnace(device, strategy):
    check_furnace(device, strategy)


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_the_depth_limit_counts_whole_bounces(device, depth):
    check_furnace(device, "path_mis", depth)


@pytest.mark.parametrize("strategy", ["path_mats", "path_ems"])
def test_the_strategies_agree(device, strategy):
    alone = picture(still_life(), device, integrator=strategy, spp=2048)
    assert_same_light(alone, picture(still_life(), device, spp=256))


PLANTED = {
    "sample_lights": "replace(x, weight=x.weight * 1.01)",
    "sample_bsdf": "replace(x, weight=x.weight * 1.01)",
    "eval_bsdf": "replace(x, value=x.value * 0.99)",
    "power_heuristic": "x * 1.01",
    "play_roulette": "replace(x, throughput=x.throughput * 0.99)",
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_bias_of_one_percent_is_caught(name, monkeypatch):
    module = integrator if hasattr(integrator, name) else direct_light
    honest = getattr(module, name)
    *parameters, _ = honest.__annotations__
    names = ", ".join(parameters)
    source = f"@kernel\ndef biased({names}):\n    x = honest({names})\n    return {PLANTED[name]}"
    biased = define(source, honest=honest, replace=replace)["biased"]
    biased.__annotations__ = honest.__annotations__
    monkeypatch.setattr(module, name, biased)
    with pytest.raises(AssertionError):  # noqa: PT012
        check_lamp_over_floor("cpu", "path_mis")
        check_furnace("cpu", "path_mis")
