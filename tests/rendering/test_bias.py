"""Renders against closed forms, and against each other."""

import pytest

from sunlit.kernels.learning import guiding
from sunlit.kernels.photons import merging, tracing
from sunlit.kernels.transport import branches, connections, direct_light, shadow_catcher
from support import closed_forms
from support.closed_forms import Biased, check_furnace, check_lamp_over_floor
from support.kernels import plant_bias
from support.scenes import assert_same_light, picture, still_life

STRATEGIES = ["auto", "path_mis", "path_mats", "path_ems"]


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


CHECKS = {
    "lamp over floor": lambda: check_lamp_over_floor("cpu", "auto"),
    "furnace": lambda: check_furnace("cpu", "auto"),
    "lamp in a mirror": lambda: closed_forms.check_lamp_in_a_mirror("cpu"),
    "sun through a pane": lambda: closed_forms.check_sun_through_a_pane("cpu"),
    "caught shadow": lambda: closed_forms.check_caught_shadow("cpu"),
}
# A function, the module that calls it, what becomes of its result, and the check that must notice.
PLANTED = [
    ("sample_pick", direct_light, "replace(x, weight=x.weight * 1.01)", "lamp over floor"),
    ("sample_bsdf_unless", guiding, "replace(x, weight=x.weight * 1.01)", "furnace"),
    ("eval_bsdf", direct_light, "replace(x, value=x.value * 0.99)", "lamp over floor"),
    ("power_heuristic", direct_light, "x * 1.01", "lamp over floor"),
    ("survive", branches, "replace(x, throughput=x.throughput * 0.99)", "furnace"),
    ("choose_site", tracing, "replace(x, area=x.area * 1.01)", "lamp in a mirror"),
    ("_choose", merging, "replace(x, strength=x.strength * 0.99)", "lamp in a mirror"),
    ("kick_at", connections, "replace(x, pdf=x.pdf * 1.005)", "sun through a pane"),
    ("_lit_share", shadow_catcher, "x * 1.01", "caught shadow"),
]


@pytest.mark.parametrize("check", CHECKS)
def test_the_checks_hold_with_no_bias_planted(check):
    CHECKS[check]()


@pytest.mark.parametrize(
    ("name", "module", "result", "check"), PLANTED, ids=[p[0] for p in PLANTED]
)
def test_a_planted_bias_of_one_percent_is_caught(name, module, result, check, monkeypatch):
    plant_bias(monkeypatch, module, name, result)
    with pytest.raises(Biased, match=f"^{check}:"):
        CHECKS[check]()
