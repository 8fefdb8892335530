"""Dividing a scene's light into the options that cells choose among."""

from dataclasses import replace

import numpy as np

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.learning.light_choice import SKY_SIDE
from sunlit.kernels.learning.records import MOST_OPTIONS, Option
from sunlit.kernels.lights.records import Lights
from sunlit.kernels.lights.tree import ROOT
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec2

_MOST_NODES = 16


def light_options(lights: Lights) -> Buffer[Option]:
    """Empty if there are too many suns."""
    whole = Option(0, NONE, 0, SKY_SIDE**2, Vec2(0, 0), 1)
    options = [replace(whole, group=sun) for sun in range(len(lights.suns))]
    sky = replace(whole, group=len(options))
    if len(lights.environment.portals):
        options.append(sky)
    elif len(lights.environment.rows):
        for part in range(SKY_SIDE**2):
            corner = Vec2(part % SKY_SIDE / SKY_SIDE, part // SKY_SIDE / SKY_SIDE)
            options.append(replace(sky, first=part, end=part + 1, corner=corner, size=1 / SKY_SIDE))
    if len(lights.sources):
        group = options[-1].group + 1 if options else 0
        options += _cut(lights, replace(whole, group=group, node=ROOT, end=len(lights.sources)))
    return types.buffer_of(Option, options if len(options) <= MOST_OPTIONS else [])


def _cut(lights: Lights, root: Option) -> list[Option]:
    """Through the light tree, by splitting the nodes that are large and bright."""
    tree = lights.tree.array
    cut = [root]
    while len(cut) < _MOST_NODES and (inner := [x for x in cut if tree["child"][x.node] >= 0]):
        widest = max(inner, key=lambda x: tree["radius"][x.node] * np.sqrt(tree["power"][x.node]))
        child = int(tree["child"][widest.node])
        middle = int(tree["first_leaf"][child + 1])
        halves = (
            replace(widest, node=child, end=middle),
            replace(widest, node=child + 1, first=middle),
        )
        at = cut.index(widest)
        cut[at : at + 1] = halves
    return cut
