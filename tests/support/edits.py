"""A scene with a little of everything, and random edits to it."""

from dataclasses import replace

import numpy as np

import sunlit
from sunlit import AreaLight, Box, Diffuse, Glass, Rectangle, rotate, scale, translate
from support.scenes import camera
from tools.shapes import sphere

UP = 0, 1, 0
PIXELS = np.random.default_rng(0).random((4, 8, 8, 3))


def scale_down(monkeypatch, *, carried=True):
    """Make a scene of a few thousand triangles take the ways of one of millions."""
    monkeypatch.setattr("sunlit.pack.origin.MOST_REPACKED", 0)
    monkeypatch.setattr("sunlit.pack.carrying.LEAST_CARRIED", 200 if carried else 10**9)
    monkeypatch.setattr("sunlit.pack.refitting.LEAST_REFITTED", 0)
    monkeypatch.setattr("sunlit.pack.instances.MAX_COPIED_TRIANGLES", 1000)
    monkeypatch.setattr("sunlit.devices.layers.LEAST_KEPT", 50)
    monkeypatch.setattr("sunlit.devices.layers._LEAST_BLOCK", 16)


def tiled(cells, **fields):
    """A level unit square of many triangles."""
    x, z = np.mgrid[: cells + 1, : cells + 1].reshape(2, -1) / cells - 0.5
    first = np.arange((cells + 1) ** 2).reshape(cells + 1, -1)[:-1, :-1].ravel()
    corners = first[:, None, None] + [[0, 1, cells + 1], [1, cells + 2, cells + 1]]
    return sunlit.Mesh(np.column_stack([x, 0 * x, z]), corners.reshape(-1, 3), **fields)


def ball(center, radius, rings=10, **fields):
    return sphere(rings, **fields).moved(translate(center) @ scale(radius))


def studio_table():
    """Things stand on a floor and lie on one another, among glass, instances and a lamp."""
    pebble = sphere(10, material=Diffuse(0.4, name="stone"))
    whole = ball((-1.5, 0.6, 1), 0.5, 12, material=Glass(name="glass"))
    top, bottom = np.split(whole.triangles, 2)
    objects = [
        tiled(16, material=Diffuse(0.6, name="boards"), name="floor").moved(scale(8)),
        tiled(12, material=Diffuse((0.6, 0.1, 0.1)), name="rug").moved(scale(2)),
        Box((1.5, 0.25, 1), 0.5, material=Diffuse((0.1, 0.2, 0.7), name="paint"), name="box"),
        ball((0, 0.7, -1), 0.7, 16, material=Diffuse(0.7, name="clay"), name="globe"),
        replace(whole, triangles=top, name="lid"),
        replace(whole, triangles=bottom, name="bowl"),
        Box((0.4, 0.5, 1.5), (0.8, 1, 0.1), material=Glass(1.3), name="pane"),
        Rectangle((0, 3, 0), 1.5, (0, -1, 0), light=AreaLight(8), name="lamp"),
        *(pebble.moved(translate((x, 0.2, -2.5)) @ scale(0.2)) for x in range(-3, 4)),
    ]
    view = camera((0.5, 3, 6), (0, 0.4, 0), size=(48, 36))
    return sunlit.Scene(objects, view, environment=sunlit.Environment(0.2))


def crowded_table():
    """With every other kind of shape and light."""
    scene = studio_table()
    bumpy = Diffuse(normal_map=sunlit.ImageTexture(PIXELS[0]), name="bumpy")
    tangents = np.tile([1, 0, 0, 1], (13**2, 1))
    return scene.add(
        sunlit.Sphere((2, 0.3, -1), 0.3, Glass(), name="marble"),
        sunlit.PointCloud(PIXELS[1, 0] + (2, 0, 2), 0.05, material=sunlit.Mirror(), name="dust"),
        sunlit.Curves(PIXELS[2, :3] + (-3, 0, 2), 0.02, name="straw"),
        sunlit.Polyhedron([[0, 1, 0, 0]], name="bedrock"),
        ball((2.5, 1, 0), 0.3, material=bumpy, name="orange"),
        tiled(12, tangents=tangents, material=bumpy, name="mat").moved(translate((-2, 0, -1))),
        Box((-2.5, 0.5, 0), (0.1, 1, 1), material=sunlit.RoughGlass(0.1), name="frosted"),
        Box((3, 0.5, 3), interior=sunlit.Medium(0.1, 1.0), name="fog"),
        Box((3, 2, 3), 0.2, motion=translate((0.3, 0, 0)), name="runner"),
        sunlit.PointLight((1, 2, 1), 2, radius=0.1, name="bulb"),
        sunlit.SpotLight((-1, 2, 1), (0, -1, 0), pattern=sunlit.ImageTexture(PIXELS[3])),
    )


def _pick(random, options):
    return options[random.integers(len(options))]


def _any_object(scene, random, kinds=object):
    """The first are the largest, and get half of the edits."""
    indices = [index for index, each in enumerate(scene.objects) if isinstance(each, kinds)]
    return _pick(random, indices[:6] if random.random() < 0.5 else indices)


def slide(scene, random):
    return scene.move(_any_object(scene, random), random.uniform(-0.6, 0.6, 3) * (1, 0, 1))


def lift(scene, random):
    return scene.move(_any_object(scene, random), (0, _pick(random, [-0.25, 0.25]), 0))


def turn(scene, random):
    axis = _pick(random, [UP, random.normal(size=3)])
    matrix = rotate(axis, random.uniform(0, 90)) @ scale(random.uniform(0.8, 1.25))
    return scene.move(_any_object(scene, random), matrix, about="center")


def stretch(scene, random):
    matrix = scale(random.uniform(0.7, 1.4, 3) * (_pick(random, [1, 1, -1]), 1, 1))
    return scene.move(_any_object(scene, random, sunlit.Mesh), matrix, about="center")


def slide_together(scene, random):
    offset = random.uniform(-0.5, 0.5, 3)
    for index in range(min(6, len(scene.objects))):
        scene = scene.move(index, offset)
    return scene


def reshape(scene, random):
    index = _any_object(scene, random, sunlit.Mesh)
    return scene.edit(index, positions=scene.objects[index].positions * random.uniform(0.8, 1.2, 3))


def repaint(scene, random):
    return scene.edit(_any_object(scene, random), material=Diffuse(random.random(3)))


def glaze(scene, random):
    return scene.edit(_any_object(scene, random), material=Glass(random.uniform(1.2, 1.6)))


def refinish(scene, random):
    image = sunlit.ImageTexture(_pick(random, PIXELS))
    materials = [
        Diffuse(image),
        Diffuse(normal_map=image),
        Diffuse(opacity=0.5),
        sunlit.Mirror(),
        sunlit.RoughGlass(0.1),
        scene.objects[_any_object(scene, random)].material,
    ]
    return scene.edit(_any_object(scene, random), material=_pick(random, materials))


def kindle(scene, random):
    lights = [AreaLight(random.uniform(1, 3)), AreaLight(2, visible=False), AreaLight(1.5)]
    return scene.edit(_any_object(scene, random, sunlit.Mesh), light=_pick(random, lights))


def relight(scene, random):
    lamp = sunlit.PointLight(random.uniform(1, 2, 3), 2, radius=_pick(random, [0, 0.1]))
    skies = [sunlit.Environment(sunlit.ImageTexture(_pick(random, PIXELS))), None, "auto"]
    return replace(scene, lights=[lamp, *scene.lights[1:]], environment=_pick(random, skies))


def brighten(scene, random):
    return replace(scene, environment=sunlit.Environment(random.uniform(0.1, 0.4)))


def add(scene, random):
    x, z = random.uniform(-2, 2, 2)
    copy = scene.objects[_any_object(scene, random, sunlit.Mesh)].moved(translate((x, 0, z)))
    objects = [*scene.objects]
    objects.insert(random.integers(len(objects)), _pick(random, [Box((x, 0.2, z), 0.4), copy]))
    return replace(scene, objects=objects)


def remove(scene, random):
    return scene.remove(_any_object(scene, random))


def restage(scene, random):
    return replace(scene, ground=not scene.ground, max_depth=_pick(random, [None, 3]))


MOVES = slide, lift, turn, stretch, slide_together, reshape, add, remove
PLAIN_EDITS = *MOVES, repaint, glaze, kindle, brighten
"""On `studio_table`, these need few sets of kernels."""
ALL_EDITS = *PLAIN_EDITS, refinish, relight, restage


def edited(scene, edits, seed, count):
    """The scene after each of some random edits. Now and then it goes back to an earlier one."""
    random = np.random.default_rng(seed)
    history = [scene]
    for _ in range(count):
        is_undone = random.random() < 0.1
        scene = _pick(random, history) if is_undone else _pick(random, edits)(scene, random)
        history.append(scene)
        yield scene
