"""Mistakes that show only at run time."""

import time

import numpy as np
import pytest

import sunlit
from sunlit import Point

SHADES = 0.2, 0.4, 0.8
LONG = np.linspace(0, 1, 100)


def spin(x, laps):
    while laps != 0:  # The endless loop
        x = x * 0.5 + 0.25
        laps -= 1
    return x


@sunlit.texture
def risky(at: Point, short: int = 0, long: int = 0, laps: float = 0, rounds: int = 1):
    shade = SHADES[short] * LONG[long * long * long - 1]  # The bad index
    for _ in range(rounds):
        shade = spin(shade, laps)
    return shade


def scene_of(texture):
    return sunlit.Scene(sunlit.Sphere(material=sunlit.Diffuse(texture)), integrator="path_mis")


def render(texture, device, **options):
    return sunlit.render(scene_of(texture), device=device, **{"width": 16, "spp": 2} | options)


@pytest.mark.parametrize("inputs", [{"short": 3}, {"short": -4}, {"long": 1200}, {"long": -1200}])
def test_a_bad_index_is_an_error_at_its_line(device, inputs):
    with pytest.raises(sunlit.ShaderError, match=r"outside the \d+ elements\n.*The bad index"):
        render(risky(**inputs), device)


def test_a_loop_that_does_not_end_is_an_error_at_its_line(device):
    with pytest.raises(sunlit.ShaderError, match=r"had not ended.*\n.*for _ in range\(rounds\)"):
        render(risky(laps=1e4, rounds=10_000), device)
    with pytest.raises(sunlit.ShaderError, match=r"had not ended.*\n.*The endless") as caught:
        render(risky(laps=0.5, rounds=3), device)
    assert caught.value.file == __file__
    assert caught.value.line == spin.__code__.co_firstlineno + 1


def test_a_renderer_recovers_once_the_mistake_is_mended(device):
    renderer = sunlit.Renderer(scene_of(risky(short=3)), device=device)
    with pytest.raises(sunlit.ShaderError):
        renderer.render(width=16, spp=2)
    renderer.update(scene_of(risky(laps=3)))
    expected = render(risky(laps=3), device).rgb
    np.testing.assert_array_equal(renderer.render(width=16, spp=2).rgb, expected)
    renderer.update(scene_of(risky(laps=0.5)))
    with pytest.raises(sunlit.ShaderError, match="had not ended"):
        renderer.render(width=16, spp=2)


def test_a_slow_shader_can_be_stopped_and_leaves_nothing_spoilt(device):
    """Left to run, the first tasks would take minutes. Every lap leaves 0.5 as it is."""
    expected = render(risky(laps=40), device, width=3, spp=1).rgb
    renderer = sunlit.Renderer(scene_of(risky(laps=900_000)), device=device)
    start = time.monotonic()
    stopped = renderer.render(width=256, spp=64, progress=lambda _: time.monotonic() > start + 0.2)
    assert stopped.stats.paths < 256 * 64
    np.testing.assert_array_equal(renderer.render(width=3, spp=1).rgb, expected)
