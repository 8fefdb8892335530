"""A room in which each thing that a render learns has a part, and ways to make it learn soon."""

import numpy as np

import sunlit
from sunlit import Diffuse, ImageTexture, Kiss, Scene, Sphere, rotate, scale, translate
from sunlit.rendering.learning import course, terms
from support.glassware import block
from support.scenes import camera, floor, lamp
from tools.shapes import quad


def study_room(size=(48, 32), is_open=False, **fields):
    """Lit by a lamp behind a screen, by a sky through a gap, and not by a lamp in a cupboard.

    If it `is_open`, the sky shows in place of the far wall, and needs few samples.
    """
    wall = Diffuse((0.75, 0.7, 0.6))
    places = [
        rotate((0, 1, 0), turn) @ translate((0, 1, -2)) @ scale(2) for turn in range(0, 360, 90)
    ]
    walls = [quad(material=wall, to_world=each) for each in places]
    ceiling = floor(wall, 2).moved(translate((0.3, 2, 0)))
    screen = quad(material=wall, to_world=translate((1.2, 1, -1)) @ scale(1))
    shaded = lamp((1.3, 1.9, -1.5), 60, 0.1)
    hidden = lamp((0, 5, 0), 500, 0.2), block((0.5, 0.5, 0.5), (0, 5, 0), Diffuse(0))
    things = floor(Kiss(0.6, roughness=0.4), 2), Sphere((-0.5, 0.4, 0), 0.4, Kiss(0.8, metallic=1))
    sky = np.random.default_rng(0).random((4, 8, 3), np.float32) ** 4 * 12
    return Scene(
        [*walls[is_open:], ceiling, screen, shaded, *hidden, *things],
        camera((0, 1, 1.9), (0, 0.8, 0), fov=80, size=size),
        environment=sunlit.Environment(ImageTexture(sky)),
        **fields,
    )


def hurry(monkeypatch):
    """Small pictures then learn after 16 samples, as large ones do, and never step aside."""
    monkeypatch.setattr(terms, "_FEWEST_PATHS", 1)
    monkeypatch.setattr(course, "HARD_EFFORT", 0)
    monkeypatch.setattr(course, "_REHEARSAL_PATHS", 1 << 14)
    monkeypatch.setattr(course, "_has_paid", lambda *_: True)


def watch_lessons(monkeypatch):
    """A list that gets each lesson as it is learned."""
    lessons = []
    advance = course.Course.advance

    def noted(self, *arguments):
        advance(self, *arguments)
        lessons.append(self.lesson)

    monkeypatch.setattr(course.Course, "advance", noted)
    return lessons
