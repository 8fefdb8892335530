"""Hair: from its colour and pigments to what a fibre absorbs."""

from dataclasses import replace

from sunlit.compiler.language import kernel, mad
from sunlit.kernels.materials.fibres import fibre_albedo, fibre_lobe
from sunlit.kernels.materials.lobes import NO_LOBES, Incidence, Lobes
from sunlit.kernels.maths.scalars import log
from sunlit.kernels.maths.vectors import Vec2, Vec3, mix
from sunlit.kernels.recipes import recipe
from sunlit.scene.hair import COLOR_FIT, Hair

# What a unit of each pigment absorbs across the radius, as in Cycles.
_EUMELANIN = Vec3(0.506, 0.841, 1.653)
_PHEOMELANIN = Vec3(0.343, 0.733, 1.924)
_BLACKEST = 1e-4
_FIT_0, _FIT_1, _FIT_2, _FIT_3, _FIT_4, _FIT_5 = COLOR_FIT


@recipe(Hair)
def hair_lobes(
    at: Incidence, color: Vec3, roughness: float, melanin: float, redness: float,
    radial_roughness: float, ior: float, tilt: float,
) -> Lobes:  # fmt: skip
    pigment = mix(_EUMELANIN, _PHEOMELANIN, redness) * -log(max(_BLACKEST, 1.0 - melanin))
    absorption = _dye(color, radial_roughness) + pigment
    fibre = fibre_lobe(at.outgoing, absorption, ior, Vec2(roughness, radial_roughness), tilt / 360)
    return replace(NO_LOBES, fibre=fibre, albedo=fibre_albedo(fibre))


@kernel
def _dye(color: Vec3, spread: float) -> Vec3:
    fit = mad(spread, mad(spread, mad(spread, _FIT_5, _FIT_4), _FIT_3), _FIT_2)
    fit = mad(spread, mad(spread, fit, _FIT_1), _FIT_0)
    root = Vec3(log(color.x), log(color.y), log(color.z)) / fit
    return root * root
