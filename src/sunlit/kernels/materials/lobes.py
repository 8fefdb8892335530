"""The lobes that materials are made of.

A lobe's `chance` is its share of the samples, in any unit until `normalized` is called.
A lobe with no chance is absent.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from sunlit.compiler.language import Flag, Switch, kernel, sqrt, struct, uint
from sunlit.kernels.materials.albedo import Albedo
from sunlit.kernels.materials.coatings import NO_COATING, Coating, transmittance
from sunlit.kernels.materials.fibres import NO_FIBRE, FibreLobe
from sunlit.kernels.materials.films import NO_FILM, Film
from sunlit.kernels.materials.fresnel import schlick_weight
from sunlit.kernels.materials.ggx import eval_ggx, ggx_distribution, stretched
from sunlit.kernels.materials.horizons import NO_HORIZON, Horizon
from sunlit.kernels.materials.phase import henyey_greenstein
from sunlit.kernels.materials.records import BLENDS
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import INV_PI, TAU, lerp, power, ratio
from sunlit.kernels.maths.vectors import (
    ONE,
    UP,
    ZERO,
    Vec2,
    Vec3,
    average,
    dot,
    mix,
    reflect,
    splat,
)
from sunlit.kernels.sampling.warps import on_unit_sphere

GLOSSY = Flag("GGX reflection", feature="gloss")
ANISOTROPIC = Flag("facets with a grain", feature="anisotropy")
ASHIKHMIN = Flag("Ashikhmin and Shirley's reflection")
COAT_NORMALS = Flag("coats with a normal of their own")
BOUNDARIES = Flag("rough boundaries with exact Fresnel terms")
GGX_BOUNDARIES = Flag("rough boundaries with GGX facets")
SEPARABLE = Flag("rough boundaries whose GGX facets shadow and mask independently")
FINISHED = Flag("rough boundaries with a finish")
LUSTROUS = Flag("rough boundaries that add Schlick's reflectance")
COATED = Flag("matte lobes under a clear surface")
FLATTENED = Flag("Disney's stand-in for subsurface scattering")
TRANSLUCENT = Flag("matte transmission", feature="translucency")
DISNEY = Flag("Disney's diffuse and sheen")
SHEEN = Flag("the sheen of cloth", feature="sheen")
IRIDESCENT = Flag("thin films", feature="thin films")
PHONG = Flag("Phong's lobe")
DELTA = Flag("mirrors and smooth glass", feature="mirrors")
PHASE = Flag("scattering in media")
FIBRES = Flag("scattering by hair", feature="hair")
SUBSURFACE = Flag("scattering under surfaces", feature="subsurface scattering")
OWN = Flag("lobes that users have written")
SECOND_OWN = Flag("two such lobes in one material")
GLOWING = Flag("materials that show a colour of their own")

FLAGS = {
    "diffuse.is_burley": DISNEY,
    "diffuse.sheen": DISNEY,
    "diffuse.flatness": FLATTENED,
    "diffuse.coating": COATED,
    "translucent.chance": TRANSLUCENT,
    "sheen.chance": SHEEN,
    "specular.chance": GLOSSY,
    "specular.anisotropy": ANISOTROPIC,
    "specular.is_ashikhmin": ASHIKHMIN,
    "dielectric_film.weight": IRIDESCENT,
    "metal_film.weight": IRIDESCENT,
    "coat.chance": GLOSSY,
    "coat.anisotropy": ANISOTROPIC,
    "coat.is_ashikhmin": ASHIKHMIN,
    "coat_normal.x": COAT_NORMALS,
    "coat_normal.y": COAT_NORMALS,
    "boundary.chance": BOUNDARIES,
    "boundary.anisotropy": ANISOTROPIC,
    "boundary.is_ggx": GGX_BOUNDARIES,
    "boundary.is_separable": SEPARABLE,
    "boundary.is_finished": FINISHED,
    "boundary.lustre": LUSTROUS,
    "boundary.finish.film.weight": IRIDESCENT,
    "phong.chance": PHONG,
    "delta.chance": DELTA,
    "phase.chance": PHASE,
    "fibre.chance": FIBRES,
    "subsurface.chance": SUBSURFACE,
    "own.chance": OWN,
    "own.transmits": TRANSLUCENT,
    "second_own.chance": SECOND_OWN,
    "second_own.transmits": TRANSLUCENT,
    "glow": GLOWING,
    "is_drawn": BLENDS,
}
"""The code that each field of `Lobes` needs. It is compiled if any recipe can set that field."""

NEARLY_MATCHED = 1e-3
"""Indices this close to each other bend light too little for a microfacet lobe to resolve."""


@struct
class Incidence:
    """How a path meets a surface, in the shading frame."""

    outgoing: Vec3
    is_front: bool
    exterior: float  # The index of the medium in front of a solid's surface; 1 for air.


@struct
class Response:
    value: Vec3  # The BSDF times the cosine at the light.
    pdf: float  # Over solid angle.


@struct
class DiffuseLobe:
    chance: float
    color: Vec3
    is_burley: bool
    roughness: float
    sheen: Vec3
    flatness: float
    coating: Coating


@struct
class TranslucentLobe:
    """Lambert's law, on the far side."""

    chance: float
    color: Vec3


@struct
class SheenLobe:
    """Reflection from fibres that stand on the surface; see `sheen`."""

    chance: float
    color: Vec3
    alpha: float
    flatness: float  # How closely its samples keep to the surface.


@struct
class GlossyLobe:
    """Reflection from microfacets, whose colour goes from `head_on` to `grazing`."""

    chance: float
    alpha: float
    anisotropy: float
    head_on: Vec3
    grazing: Vec3
    is_ashikhmin: bool  # Then its shadowing is not Smith's.


@struct
class Finish:
    """Changes the reflectance of GGX glass: to `low` where it was 0, and `high` where it was 1."""

    low: Vec3
    high: float
    film: Film


@struct
class Lustre:
    """A further reflectance, by Schlick's curve."""

    head_on: Vec3
    grazing: Vec3


@struct
class BoundaryLobe:
    """Microfacets with exact Fresnel terms; see `boundary`."""

    chance: float
    alpha: float
    anisotropy: float
    is_ggx: bool  # Or else Beckmann's facets.
    is_separable: bool
    eta: Vec3
    k: Vec3
    reflection: Vec3
    transmission: Vec3
    is_thin: bool  # Then transmitted light is not bent. It holds for `delta` too, with no chance.
    lustre: Lustre
    is_finished: bool  # Then it is isotropic GGX glass, and the rest counts.
    finish: Finish
    kept: float  # The share of light that leaves GGX facets, which its colours make up for.


@struct
class PhongLobe:
    chance: float
    color: Vec3
    exponent: float


@struct
class DeltaLobe:
    """The two single directions of a mirror or of glass."""

    chance: float
    reflection: Vec3
    refraction: Vec3
    eta: float


@struct
class PhaseLobe:
    """Scattering in a medium, to all sides. Its frame has the outgoing direction as +Z."""

    chance: float
    anisotropy: float


@struct
class Flesh:
    """The medium under a surface, by the inputs of `Principled`."""

    color: Vec3
    radius: Vec3
    anisotropy: float


@struct
class SubsurfaceLobe:
    """Light that GGX facets refract into the flesh. `transport.subsurface` takes it on from there.

    It comes out elsewhere, so no direction has a response or a density here.
    """

    chance: float
    share: Vec3
    alpha: float
    eta: float
    flesh: Flesh


@struct
class OwnWords:
    word0: uint
    word1: uint
    word2: uint
    word3: uint
    word4: uint
    word5: uint
    word6: uint
    word7: uint
    word8: uint
    word9: uint
    word10: uint
    word11: uint


@struct
class OwnLobe:
    """One that a user has written; see `own`. It is never sharp, and bends no light."""

    chance: float
    kind: int
    weight: Vec3
    transmits: bool
    words: OwnWords  # Its parameters.


@struct
class Lobes:
    """All that a material does to light at one point."""

    diffuse: DiffuseLobe
    translucent: TranslucentLobe
    sheen: SheenLobe
    specular: GlossyLobe
    dielectric_film: Film  # Both films add to the colour of `specular`.
    metal_film: Film
    coat: GlossyLobe
    coat_normal: Vec3
    boundary: BoundaryLobe
    phong: PhongLobe
    delta: DeltaLobe
    phase: PhaseLobe
    fibre: FibreLobe  # It is never mixed with others.
    subsurface: SubsurfaceLobe
    own: OwnLobe
    second_own: OwnLobe
    sums: int  # How deeply they were nested, in making these.
    is_drawn: bool  # One lobe stands for two at this hit; see `algebra`.
    glow: Vec3  # Seen from any side, and never sampled as a light.
    albedo: Vec3  # An estimate, for the pass of that name.
    sharp_width: float  # Lobes no wider than this count as sharp; see `sharpness`.
    horizon: Horizon

    if TYPE_CHECKING:  # Shaders have these; see `algebra`.

        def __add__(self, other: "Lobes") -> "Lobes": ...
        def __mul__(self, factor: Vec3 | float) -> "Lobes": ...
        def __rmul__(self, factor: float) -> "Lobes": ...
        def __truediv__(self, divisor: Vec3 | float) -> "Lobes": ...


RECIPES = Switch("the recipes of materials", Lobes)

NO_RESPONSE = Response(ZERO, 0.0)
NO_GLOSS = GlossyLobe(0.0, 1.0, 0.0, ZERO, ZERO, False)
NO_SHEEN = SheenLobe(0.0, ZERO, 1.0, 0.0)
NO_FINISH = Finish(ZERO, 1.0, NO_FILM)
NO_DIFFUSE = DiffuseLobe(0.0, ZERO, False, 0.0, ZERO, 0.0, NO_COATING)
NO_OWN = OwnLobe(0.0, 0, ZERO, False, OwnWords(*[uint(0)] * 12))
NO_FLESH = Flesh(ZERO, ZERO, 0.0)
NO_BOUNDARY = BoundaryLobe(
    chance=0.0,
    alpha=1.0,
    anisotropy=0.0,
    is_ggx=False,
    is_separable=False,
    eta=ONE,
    k=ZERO,
    reflection=ZERO,
    transmission=ZERO,
    is_thin=False,
    lustre=Lustre(ZERO, ZERO),
    is_finished=False,
    finish=NO_FINISH,
    kept=1.0,
)
NO_LOBES = Lobes(
    NO_DIFFUSE,
    TranslucentLobe(0.0, ZERO),
    NO_SHEEN,
    NO_GLOSS,
    NO_FILM,
    NO_FILM,
    NO_GLOSS,
    UP,
    NO_BOUNDARY,
    PhongLobe(0.0, ZERO, 1.0),
    DeltaLobe(0.0, ZERO, ZERO, 1.0),
    PhaseLobe(0.0, 0.0),
    NO_FIBRE,
    SubsurfaceLobe(0.0, ZERO, 1.0, 1.0, NO_FLESH),
    NO_OWN,
    NO_OWN,
    0,
    False,
    ZERO,
    ZERO,
    0.0,
    NO_HORIZON,
)


@kernel
def is_matched(ior: float, exterior: float) -> bool:
    return abs(ior - exterior) < NEARLY_MATCHED * exterior


@kernel
def relative_index(at: Incidence, ior: float) -> float:
    """The index beyond the surface over the one before it, for a solid of index `ior`.

    It is exactly 1 where the two nearly match, from either side.
    """
    if is_matched(ior, at.exterior):
        return 1.0
    return ior / at.exterior if at.is_front else at.exterior / ior


@kernel
def normalized(lobes: Lobes) -> Lobes:
    """With chances that add up to 1, or to 0 if it reflects nothing."""
    scale = ratio(1.0, spread_chance(lobes) + singular_chance(lobes))
    if OWN:
        own = replace(lobes.own, chance=lobes.own.chance * scale)
        second = replace(lobes.second_own, chance=lobes.second_own.chance * scale)
        lobes = replace(lobes, own=own, second_own=second)
    return replace(
        lobes,
        diffuse=replace(lobes.diffuse, chance=lobes.diffuse.chance * scale),
        translucent=replace(lobes.translucent, chance=lobes.translucent.chance * scale),
        sheen=replace(lobes.sheen, chance=lobes.sheen.chance * scale),
        specular=replace(lobes.specular, chance=lobes.specular.chance * scale),
        coat=replace(lobes.coat, chance=lobes.coat.chance * scale),
        boundary=replace(lobes.boundary, chance=lobes.boundary.chance * scale),
        phong=replace(lobes.phong, chance=lobes.phong.chance * scale),
        delta=replace(lobes.delta, chance=lobes.delta.chance * scale),
        phase=replace(lobes.phase, chance=lobes.phase.chance * scale),
        subsurface=replace(lobes.subsurface, chance=lobes.subsurface.chance * scale),
    )


@kernel
def spread_chance(lobes: Lobes) -> float:
    """The chance of all lobes that spread light, which are those that a sampled light can reach."""
    glossy = lobes.specular.chance + lobes.coat.chance
    matte = lobes.diffuse.chance + lobes.sheen.chance
    if TRANSLUCENT:
        matte += lobes.translucent.chance
    if PHASE:
        matte += lobes.phase.chance
    if FIBRES:
        matte += lobes.fibre.chance
    if OWN:
        matte += lobes.own.chance + lobes.second_own.chance
    return matte + glossy + lobes.boundary.chance + lobes.phong.chance


@kernel
def singular_chance(lobes: Lobes) -> float:
    """The chance of the others, which have no density. They take the lowest random numbers."""
    return lobes.delta.chance + lobes.subsurface.chance if SUBSURFACE else lobes.delta.chance


@kernel
def lambert(color: Vec3) -> DiffuseLobe:
    return replace(NO_DIFFUSE, chance=average(color), color=color)


@kernel
def burley(color: Vec3, roughness: float, sheen: Vec3) -> DiffuseLobe:
    return DiffuseLobe(1.0, color, True, roughness, sheen, 0.0, NO_COATING)


@kernel
def eval_diffuse(lobe: DiffuseLobe, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    """Lambert's law, or Disney's diffuse with retro-reflection and sheen (Burley 2015)."""
    value = lobe.color * INV_PI
    cosine = dot(outgoing, half)
    if DISNEY and lobe.is_burley:
        view = schlick_weight(outgoing.z)
        light = schlick_weight(incoming.z)
        retro = 2.0 * lobe.roughness * cosine**2
        smooth = lerp(1.0, 0.5, view) * lerp(1.0, 0.5, light)
        shape = smooth + retro * (view + light + view * light * (retro - 1.0))
        if FLATTENED:  # After Hanrahan and Krueger (1993).
            rims = lerp(1.0, 0.5 * retro, view) * lerp(1.0, 0.5 * retro, light)
            flat = 1.25 * (rims * (1.0 / (outgoing.z + incoming.z) - 0.5) + 0.5)
            shape = lerp(shape, flat, lobe.flatness)
        value *= shape
    if COATED:
        value *= transmittance(lobe.coating, incoming.z)
    if DISNEY:
        value += lobe.sheen * schlick_weight(cosine)
    return Response(value * incoming.z, lobe.chance * incoming.z * INV_PI)


@kernel
def eval_translucent(lobe: TranslucentLobe, incoming: Vec3) -> Response:
    density = -incoming.z * INV_PI
    return Response(lobe.color * density, lobe.chance * density)


@kernel
def phase_lobes(anisotropy: float) -> Lobes:
    """Those of a collision in a medium. They are normalized, and lose no light."""
    return replace(NO_LOBES, phase=PhaseLobe(1.0, anisotropy), albedo=ONE)


@kernel
def eval_phase(lobe: PhaseLobe, incoming: Vec3) -> Response:
    density = henyey_greenstein(lobe.anisotropy, -incoming.z)
    return Response(splat(density), lobe.chance * density)


@kernel
def boundary_alpha(lobe: BoundaryLobe) -> Vec2:
    return _alphas(lobe.alpha, lobe.anisotropy)


@kernel
def boundary_width(lobe: BoundaryLobe) -> float:
    alpha = boundary_alpha(lobe)
    return max(alpha.x, alpha.y)


@kernel
def glossy_alpha(lobe: GlossyLobe) -> Vec2:
    return _alphas(lobe.alpha, lobe.anisotropy)


@kernel
def glossy_width(lobe: GlossyLobe) -> float:
    alpha = glossy_alpha(lobe)
    return max(alpha.x, alpha.y)


@kernel
def eval_glossy(lobe: GlossyLobe, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    facets = eval_ggx(glossy_alpha(lobe), outgoing, incoming, half)
    if ASHIKHMIN and lobe.is_ashikhmin:
        spread = dot(outgoing, half) * max(outgoing.z, incoming.z)
        weight = ratio(ggx_distribution(glossy_alpha(lobe), half) * incoming.z, spread)
        facets = replace(facets, weight=weight)
    color = mix(lobe.head_on, lobe.grazing, schlick_weight(dot(outgoing, half)))
    return Response(color * (0.25 * facets.weight), lobe.chance * 0.25 * facets.density)


@kernel
def ggx_lobe(
    chance: float, alpha: float, anisotropy: float, head_on: Vec3, grazing: Vec3
) -> GlossyLobe:
    return GlossyLobe(chance, alpha, anisotropy, head_on, grazing, False)


@kernel
def glossy_albedo(lobe: GlossyLobe, albedo: Albedo) -> Vec3:
    return lobe.head_on * albedo.head_on + lobe.grazing * albedo.grazing


@kernel
def scale_glossy(lobe: GlossyLobe, factor: Vec3, albedo: Vec3) -> GlossyLobe:
    """A lobe times `factor`, whose chance follows what is then left of its `albedo`."""
    return replace(
        lobe,
        chance=average(albedo * factor),
        head_on=lobe.head_on * factor,
        grazing=lobe.grazing * factor,
    )


@kernel
def phong_width(lobe: PhongLobe) -> float:
    """The alpha that Walter et al. (2007) match to its exponent."""
    return sqrt(2.0 / (lobe.exponent + 2.0))


@kernel
def eval_phong(lobe: PhongLobe, outgoing: Vec3, incoming: Vec3) -> Response:
    """Lafortune and Willems (1994)."""
    cosine = dot(reflect(outgoing, UP), incoming)
    shape = power(min(1.0, cosine), lobe.exponent) / TAU if cosine > 0.0 else 0.0
    value = lobe.color * ((lobe.exponent + 2.0) * shape * incoming.z)
    return Response(value, lobe.chance * (lobe.exponent + 1.0) * shape)


@kernel
def sample_phong(lobe: PhongLobe, outgoing: Vec3, u: Vec2) -> Vec3:
    drop = 1.0 - power(1.0 - u.y, 1.0 / (lobe.exponent + 1.0))
    return to_world(frame_around(reflect(outgoing, UP)), on_unit_sphere(drop, u.x))


@kernel
def _alphas(alpha: float, anisotropy: float) -> Vec2:
    return stretched(alpha, anisotropy) if ANISOTROPIC else Vec2(alpha, alpha)
