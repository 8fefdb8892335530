"""How surfaces scatter light.

Each material is a recipe that fills in one shared set of `Lobes`, and `bsdf` evaluates and samples
that set. Lanes with different materials thus run the same code. Directions are in the shading
frame, whose +Z is the normal on the viewer's side.
"""

# Their recipes register.
from sunlit.kernels.materials import classic, coated, disney, hair, kiss, principled, sums  # noqa: F401
