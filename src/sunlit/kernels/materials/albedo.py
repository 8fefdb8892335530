"""Tables of the share of light that each lobe returns for a view.

A slice of a table runs over the fourth roots of the view's cosine and of GGX's alpha, which
resolves smooth surfaces at grazing angles. `albedo_baking` fills the tables from the lobes
themselves.
"""

from sunlit.compiler.language import Buffer, kernel, sqrt, struct
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.scalars import clamp, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import Vec3, Vec4

VIEWS = 48
ROUGHNESSES = 24
SLICE = VIEWS * ROUGHNESSES
SMOOTHEST = 1e-3**0.25

# The slices of the reflection table run over the ratio of the two alphas, and then over the view's
# azimuth. The first is isotropic.
ASPECTS = 7
AZIMUTHS = 9
# Those of the glass table run over the signed root of the head-on amplitude, for eta from 1/4 to 4.
INDICES = 24
STRONGEST = 0.6**0.5


@struct
class Albedo:
    """GGX returns `head_on` and `grazing` times its colours of those names."""

    head_on: float
    grazing: float
    burley: float
    sheen: float


@kernel
def reflection_albedo(
    albedos: Albedos, outgoing: Vec3, roughness: float, anisotropy: float
) -> Albedo:
    if anisotropy == 0.0:
        cell = _bilinear(albedos.reflection, 0, outgoing.z, roughness)
    else:
        aspect = 1.0 - sqrt((1.0 - abs(anisotropy)) / (1.0 + abs(anisotropy)))
        rough_axis = outgoing.x if anisotropy > 0.0 else outgoing.y
        azimuth = sqrt(sqrt(ratio(rough_axis**2, outgoing.x**2 + outgoing.y**2)))
        row = _place(aspect, ASPECTS)
        column = _place(azimuth, AZIMUTHS)
        cell = Vec4(0.0, 0.0, 0.0, 0.0)
        for corner in range(4):
            i = int(row) + (corner >> 1)
            j = int(column) + (corner & 1)
            weight = (1.0 - abs(row - i)) * (1.0 - abs(column - j))
            cell += weight * _bilinear(albedos.reflection, i * AZIMUTHS + j, outgoing.z, roughness)
    return Albedo(cell.x, cell.y, cell.z, cell.w)


@kernel
def glass_albedo(albedos: Albedos, cosine: float, roughness: float, eta: float) -> float:
    """What a GGX boundary reflects and transmits in all."""
    strength = sqrt(abs(eta - 1.0) / (eta + 1.0)) * (0.5 / STRONGEST)
    place = _place(0.5 + strength if eta > 1.0 else 0.5 - strength, INDICES)
    below = _bilinear(albedos.glass, int(place), cosine, roughness).x
    above = _bilinear(albedos.glass, int(place) + 1, cosine, roughness).x
    return below + (place - int(place)) * (above - below)


@kernel
def _bilinear(table: Buffer[Vec4], slice: int, cosine: float, roughness: float) -> Vec4:
    x = _place(sqrt(safe_sqrt(cosine)), VIEWS)
    y = _place((sqrt(roughness) - SMOOTHEST) * (1.0 / (1.0 - SMOOTHEST)), ROUGHNESSES)
    at = slice * SLICE + int(y) * VIEWS + int(x)
    x = x - int(x)
    y = y - int(y)
    smoother = table[at] * (1.0 - x) + table[at + 1] * x
    rougher = table[at + VIEWS] * (1.0 - x) + table[at + VIEWS + 1] * x
    return smoother * (1.0 - y) + rougher * y


@kernel
def _place(fraction: float, nodes: int) -> float:
    return clamp(fraction * (nodes - 1), 0.0, nodes - 1.0001)
