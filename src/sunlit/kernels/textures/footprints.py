"""How wide rays are taken to be where textures are vast.

Bounced rays go everywhere. If each read the finest texels, no pool short of all textures would do.
But each also stands for a wide lobe, which averages far more than a coarser level does.
"""

from sunlit.compiler.language import Flag, kernel, sqrt

BROAD = Flag("every image is filtered, and a bounce widens a ray")

SHADOW_SPREAD = 1 / 64
PHOTON_WIDTH = 1 / 256
"""Of the picture. A photon has no width of its own."""

# A MIP level is used once this many of its texels fit across a ray. For a pixel, finer detail than
# the first is lost to its filter anyway. The second reads a sixteenth as much, and is a bit softer.
_TEXELS_ACROSS = 4.0
_TEXELS_ACROSS_IF_BROAD = 1.0

_SHARE_OF_A_LOBE = 1 / 16
_WIDEST_SPREAD = 1 / 8


@kernel
def texels_across() -> float:
    return _TEXELS_ACROSS_IF_BROAD if BROAD else _TEXELS_ACROSS


@kernel
def if_broad(width: float) -> float:
    """For a lookup that otherwise reads the finest level."""
    return width if BROAD else 0.0


@kernel
def spread_after(spread: float, pdf: float) -> float:
    """After a bounce, whose lobe fills a solid angle of about 1 / `pdf`. A mirror's `pdf` is 0."""
    if pdf > 0.0:
        return max(spread, min(_WIDEST_SPREAD, _SHARE_OF_A_LOBE / sqrt(pdf)))
    return spread
