"""The renderer behind the viewer."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit.rendering.live import LiveRenderer, Stale
from sunlit.viewer.smoothing import GUIDES, enlarged, missing_light, smoothed
from support.scenes import still_life

SCENE = still_life(spp=4)


def never():
    return False


def test_sketches_beside_a_render_leave_it_as_it_would_be(device):
    renderer = LiveRenderer(SCENE, device=device)
    with ThreadPoolExecutor(1) as pool:
        refining = pool.submit(renderer.refine, SCENE, lambda *_: None, never)
        sketches = [renderer.sketch(SCENE, (), never, is_urgent=True).rgb for _ in range(3)]
    assert np.array_equal(refining.result().rgb, renderer.render().rgb)
    assert np.array_equal(sketches[0], sketches[2])


def test_an_urgent_sketch_waits_for_no_compile():
    renderer = LiveRenderer(SCENE, device="cpu")
    assert not renderer.sketch(SCENE, ["depth"], never, is_urgent=True).passes
    renderer.probe(SCENE, ["depth"], 1, never)
    assert renderer.sketch(SCENE, ["depth"], never, is_urgent=True).passes["depth"].any()


def test_a_stale_render_stops():
    endless = replace(SCENE, spp=2**24, integrator="path_mis")
    with pytest.raises(Stale):
        LiveRenderer(endless, device="cpu").refine(endless, lambda *_: None, lambda: True)


def test_smoothing_lowers_the_noise_and_keeps_the_light():
    camera = replace(SCENE.camera, width=160, height=120, filter=sunlit.BoxFilter(0.01))
    scene = replace(SCENE, camera=camera)
    renderer = LiveRenderer(scene, device="cpu")
    truth = renderer.render(spp=16).rgb
    sketch = renderer.sketch(scene, GUIDES, never, is_urgent=False)
    smooth = smoothed(sketch).rgb
    assert np.abs(smooth - truth).mean() < 0.6 * np.abs(sketch.rgb - truth).mean()
    assert enlarged(smooth, 301, 400).mean() == pytest.approx(truth.mean(), rel=0.03)


def test_an_even_light_stands_in_only_where_a_sketch_lacks_most_of_it():
    renderer = LiveRenderer(SCENE, device="cpu")
    picture = renderer.render()
    sketch = renderer.sketch(SCENE, GUIDES, never, is_urgent=False)
    assert not missing_light(sketch, picture).any()
    unlit = replace(sketch, rgb=0 * sketch.rgb)
    filled = smoothed(unlit, missing_light(unlit, picture)).rgb
    assert filled.mean() == pytest.approx(picture.rgb.mean(), rel=0.3)
