"""Telling the lobes that keep a beam together, and so cast caustics, from those that spread it.

A lobe is sharp if it is a delta, or no wider than a limit. A width is a microfacet lobe's alpha,
and the larger one if it has two. Matte lobes, sheen, hair, media and users' lobes are never sharp.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.materials.lobes import (
    NO_BOUNDARY,
    NO_DIFFUSE,
    NO_GLOSS,
    NO_LOBES,
    NO_SHEEN,
    Lobes,
    boundary_width,
    glossy_width,
    normalized,
    phong_width,
    singular_chance,
    spread_chance,
)
from sunlit.kernels.maths.scalars import ratio

SHARP_WIDTH = 0.1
"""Up to this width, a lobe focuses light."""
CLEAR_WIDTH = 0.0101
"""Up to this width, which takes in a roughness of 0.1, a lobe shows a clear image."""


@kernel
def sharp_chance(lobes: Lobes, width: float) -> float:
    """The share of samples that go to the lobes that are sharp at `width`."""
    sharp = spread_chance(_no_wider_than(lobes, width)) + lobes.delta.chance
    return ratio(sharp, spread_chance(lobes) + singular_chance(lobes))


@kernel
def only_sharp(lobes: Lobes) -> Lobes:
    """Those that are sharp at their `sharp_width`, with all of the samples."""
    return normalized(_no_wider_than(lobes, lobes.sharp_width))


@kernel
def _no_wider_than(lobes: Lobes, width: float) -> Lobes:
    no_boundary = replace(NO_BOUNDARY, is_thin=lobes.boundary.is_thin)
    return replace(
        lobes,
        diffuse=NO_DIFFUSE,
        translucent=NO_LOBES.translucent,
        sheen=NO_SHEEN,
        phase=NO_LOBES.phase,
        fibre=NO_LOBES.fibre,
        subsurface=NO_LOBES.subsurface,
        own=NO_LOBES.own,
        second_own=NO_LOBES.second_own,
        specular=lobes.specular if glossy_width(lobes.specular) <= width else NO_GLOSS,
        coat=lobes.coat if glossy_width(lobes.coat) <= width else NO_GLOSS,
        boundary=lobes.boundary if boundary_width(lobes.boundary) <= width else no_boundary,
        phong=lobes.phong if phong_width(lobes.phong) <= width else NO_LOBES.phong,
    )
