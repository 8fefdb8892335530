"""Tables of the share of light that each lobe returns for a view.

A slice of a table runs over the fourth roots of the view's cosine and of GGX's alpha, which
resolves smooth surfaces at grazing angles. `precompute.albedos` fills the tables from the lobes
themselves.
"""

from sunlit.compiler.language import Buffer, kernel, sqrt, struct
from sunlit.kernels.materials.coatings import Coating
from sunlit.kernels.materials.films import Film, film_reflectance
from sunlit.kernels.materials.ggx import MIN_ALPHA
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.maths.scalars import clamp, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, Vec4, largest, xyz

VIEWS = 48
ROUGHNESSES = 24
SLICE = VIEWS * ROUGHNESSES
SMOOTHEST = MIN_ALPHA**0.25

# The slices of the reflection table run over the ratio of the two alphas, and then over the view's
# azimuth. The first is isotropic.
ASPECTS = 7
AZIMUTHS = 9
# Those of the glass table run over the signed root of the head-on amplitude, for eta from 1/4 to 4.
# As many again follow, with two facets each for films: a cosine in the air, and a weight.
INDICES = 24
STRONGEST = 0.6**0.5
# Those of the facet table are the points of a Gauss rule, each a cosine and a weight.
FACETS = 5
# The table of coatings has two cells for each distribution, index and roughness, and no views.
COATING_INDICES = 24
WEAKEST = 0.02


@struct
class Albedo:
    """GGX returns `head_on` and `grazing` times its colours of those names."""

    head_on: float
    grazing: float
    burley: float
    sheen: float


@struct
class GlassAlbedo:
    """What a GGX boundary reflects and transmits, and how that grows if its reflectance does."""

    total: float
    by_reflectance: float  # For adding 1, short of the critical angle.
    by_fresnel: float  # For adding Fresnel's term once more.
    reflected: float  # Its part of the total.


@struct
class SheenAlbedo:
    albedo: float
    mean_height: float  # The mean cosine of the light that it reflects.


@struct
class CoatingAlbedo:
    coating: Coating
    escape: float  # The share of diffuse light from below that it does not send back, times eta².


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
def glass_albedo(albedos: Albedos, cosine: float, roughness: float, eta: float) -> GlassAlbedo:
    cell = _glass_cell(albedos, 0, cosine, roughness, eta)
    return GlassAlbedo(cell.x, cell.y, cell.z, cell.w)


@kernel
def glass_film_gain(
    albedos: Albedos, cosine: float, roughness: float, eta: float, film: Film
) -> float:
    """What a film adds to the total of a GGX boundary that would otherwise reflect nothing."""
    rule = _glass_cell(albedos, INDICES, cosine, roughness, eta)
    total = 0.0
    for point in range(2):
        facet = Vec2(rule.x, rule.y) if point == 0 else Vec2(rule.z, rule.w)
        total += facet.y * largest(film_reflectance(film, facet.x))
    return total


@kernel
def sheen_albedo(albedos: Albedos, cosine: float, roughness: float) -> SheenAlbedo:
    cell = _bilinear(albedos.sheen, 0, cosine, roughness)
    return SheenAlbedo(cell.x, cell.y)


@kernel
def mean_film_reflectance(albedos: Albedos, cosine: float, roughness: float, film: Film) -> Vec3:
    """Over GGX's facets. A film has too many inputs for a table, so a few stand for them all."""
    total = ZERO
    for point in range(FACETS):
        facet = _bilinear(albedos.facets, point, cosine, roughness)
        total += facet.y * film_reflectance(film, facet.x)
    return total


@kernel
def coating_albedo(
    albedos: Albedos, distribution: int, roughness: float, eta: float
) -> CoatingAlbedo:
    strength = safe_sqrt((eta - 1.0) / (eta + 1.0))
    x = _roughness_place(roughness)
    y = _place((strength - WEAKEST) * (1.0 / (STRONGEST - WEAKEST)), COATING_INDICES)
    low = Vec4(0.0, 0.0, 0.0, 0.0)
    high = low
    for corner in range(4):
        column = int(x) + (corner & 1)
        row = int(y) + (corner >> 1)
        weight = (1.0 - abs(x - column)) * (1.0 - abs(y - row))
        at = 2 * ((distribution * COATING_INDICES + row) * ROUGHNESSES + column)
        low += weight * albedos.coatings[at]
        high += weight * albedos.coatings[at + 1]
    return CoatingAlbedo(Coating(low, xyz(high)), high.w)


@kernel
def _glass_cell(albedos: Albedos, first: int, cosine: float, roughness: float, eta: float) -> Vec4:
    strength = sqrt(abs(eta - 1.0) / (eta + 1.0)) * (0.5 / STRONGEST)
    strength = max(0.5 / (INDICES - 1), strength)  # The two sides of 1 are too unlike to blend.
    place = _place(0.5 + strength if eta > 1.0 else 0.5 - strength, INDICES)
    below = _bilinear(albedos.glass, first + int(place), cosine, roughness)
    above = _bilinear(albedos.glass, first + int(place) + 1, cosine, roughness)
    return below + (place - int(place)) * (above - below)


@kernel
def _bilinear(table: Buffer[Vec4], slice: int, cosine: float, roughness: float) -> Vec4:
    x = _place(sqrt(safe_sqrt(cosine)), VIEWS)
    y = _roughness_place(roughness)
    at = slice * SLICE + int(y) * VIEWS + int(x)
    x = x - int(x)
    y = y - int(y)
    smoother = table[at] * (1.0 - x) + table[at + 1] * x
    rougher = table[at + VIEWS] * (1.0 - x) + table[at + VIEWS + 1] * x
    return smoother * (1.0 - y) + rougher * y


@kernel
def _roughness_place(roughness: float) -> float:
    return _place((sqrt(roughness) - SMOOTHEST) * (1.0 / (1.0 - SMOOTHEST)), ROUGHNESSES)


@kernel
def _place(fraction: float, nodes: int) -> float:
    return clamp(fraction * (nodes - 1), 0.0, nodes - 1.0001)
