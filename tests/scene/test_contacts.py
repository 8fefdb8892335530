"""Marking the faces that lie on others."""

import numpy as np

import sunlit
from sunlit.pack import box_trees
from sunlit.pack.world import pack_scene
from tools.shapes import quad


def test_just_the_doubled_tiles_are_marked_however_the_search_is_shared(monkeypatch):
    random = np.random.default_rng(0)
    places = np.repeat(10 * random.random((4, 3)), 50, axis=0) + 0.3 * random.random((200, 3))
    places[:, 2] = 0.01 * random.permutation(200)
    sizes = 10 ** random.uniform(-2, 0, 200)
    tiles = [
        quad(to_world=sunlit.translate(p) @ sunlit.scale(s))
        for p, s in zip(places, sizes, strict=True)
    ]
    doubled = range(0, 200, 7)
    scene = sunlit.Scene([*tiles, *(tiles[index] for index in doubled)])
    expected = [*doubled, *range(200, len(scene.objects))]
    assert pack_scene(scene).touching == expected
    monkeypatch.setattr(box_trees, "_BLOCK", 32)
    assert pack_scene(scene).touching == expected
