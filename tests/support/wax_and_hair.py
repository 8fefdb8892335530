"""Scenes of wax or of hair that are alike in kind, and so share their compiled code."""

import numpy as np

from sunlit import Curves, Environment, Hair, Principled, Scene, scale, translate
from support.scenes import picture
from tools.shapes import cube

BALLAST = (
    Curves(np.array([(0, 0, 150), (0, 0.01, 150)]), 0.001, material=Hair()),
    cube(material=Principled(subsurface=1), to_world=translate((1, 0, 150)) @ scale(0.01)),
)


def tuft(material, count=1500):
    """Strands that cross one another, and are too many to see through."""
    random = np.random.default_rng(0)
    roots = random.uniform((-0.8, -1, -0.8), (0.8, -1, 0.8), (count, 1, 3))
    steps = np.add((0, 0.5, 0), 0.08 * random.normal(size=(count, 4, 3)))
    points = np.concatenate([roots, roots + steps.cumsum(axis=1)], axis=1)
    return Curves(points, 0.004, material=material)


def mean_under_a_white_sky(objects, view, device="cpu", spp=512, **settings):
    scene = Scene([*objects, *BALLAST], view, environment=Environment(1))
    return picture(scene, device, spp=spp, integrator="path_mis", **settings).mean((0, 1))


def turned(cosines, mean_cosine, random):
    """The cosines of walks to an axis, after one scattering by Henyey and Greenstein."""
    turn, spin = random.uniform(-1, 1, (2, len(cosines)))
    if g := mean_cosine:
        turn = (1 + g**2 - ((1 - g**2) / (1 + g * turn)) ** 2) / (2 * g)
    sines = np.sqrt(np.abs((1 - cosines**2) * (1 - turn**2)))
    return cosines * turn + sines * np.cos(np.pi * spin)
