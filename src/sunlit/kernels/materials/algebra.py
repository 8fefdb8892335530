"""Scaling and adding whole sets of lobes, as users' materials do.

`Lobes` has room for one lobe of most kinds. Two that are alike merge into one. Where they cannot,
and no other place is free, each hit draws one of them to stand for both, as it does for a `Blend`.
That adds a little noise, and no bias.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct, uint
from sunlit.kernels.materials.films import NO_FILM, Film
from sunlit.kernels.materials.lobes import (
    BoundaryLobe,
    DeltaLobe,
    DiffuseLobe,
    GlossyLobe,
    Lobes,
    Lustre,
    OwnLobe,
    PhongLobe,
    SheenLobe,
    SubsurfaceLobe,
    TranslucentLobe,
)
from sunlit.kernels.maths.scalars import ratio
from sunlit.kernels.maths.vectors import ZERO, Vec3, average, largest, maximum, minimum, splat, xyz
from sunlit.kernels.sampling.sobol import scramble, to_unit_interval
from sunlit.scene.checks import MAX_RADIANCE

_DRAWS_OF_A_SUM = 10


@struct
class _Draw:
    is_first: bool
    gain: Vec3  # For the one that was drawn.


@kernel
def scaled(lobes: Lobes, factor: Vec3) -> Lobes:
    """A factor that is negative, or not a number, counts as 0."""
    by = minimum(splat(MAX_RADIANCE), maximum(ZERO, factor))
    return replace(
        lobes,
        diffuse=_diffuse_times(lobes.diffuse, by),
        translucent=TranslucentLobe(
            lobes.translucent.chance * average(by), lobes.translucent.color * by
        ),
        sheen=_sheen_times(lobes.sheen, by),
        specular=_glossy_times(lobes.specular, by),
        dielectric_film=_film_times(lobes.dielectric_film, by),
        metal_film=_film_times(lobes.metal_film, by),
        coat=_glossy_times(lobes.coat, by),
        boundary=_boundary_times(lobes.boundary, by),
        phong=_phong_times(lobes.phong, by),
        delta=_delta_times(lobes.delta, by),
        subsurface=_subsurface_times(lobes.subsurface, by),
        own=_own_times(lobes.own, by),
        second_own=_own_times(lobes.second_own, by),
        glow=lobes.glow * by,
        albedo=lobes.albedo * by,
    )


@kernel
def added(a: Lobes, b: Lobes, seed: uint) -> Lobes:
    """A draw's number follows from the `seed`, and differs from all that made `a` and `b`."""
    sums = max(a.sums, b.sums) + 1
    seed += uint(_DRAWS_OF_A_SUM * sums)
    total = replace(
        a,
        translucent=TranslucentLobe(
            a.translucent.chance + b.translucent.chance, a.translucent.color + b.translucent.color
        ),
        glow=a.glow + b.glow,
        albedo=a.albedo + b.albedo,
        sums=sums,
        is_drawn=a.is_drawn or b.is_drawn,
    )
    # Each step has a name of its own, so that `compiler.zeros` can tell which draws may happen.
    matte = _with_sheen(_with_diffuse(total, b.diffuse, seed), b.sheen, seed + 1)
    glossy = _with_gloss(_with_specular(matte, b, seed + 2), b.coat, seed + 3)
    rough = _with_phong(_with_boundary(glossy, b.boundary, seed + 4), b.phong, seed + 5)
    singular = _with_subsurface(_with_delta(rough, b.delta, seed + 6), b.subsurface, seed + 7)
    return _with_own(_with_own(singular, b.own, seed + 8), b.second_own, seed + 9)


@kernel
def _draw(first: float, second: float, seed: uint) -> _Draw:
    """Between two lobes, by their chances."""
    total = first + second
    is_first = to_unit_interval(scramble(seed)) * total < first
    return _Draw(is_first, splat(ratio(total, first if is_first else second)))


@kernel
def _with_diffuse(lobes: Lobes, new: DiffuseLobe, seed: uint) -> Lobes:
    old = lobes.diffuse
    if not new.chance > 0.0:
        return lobes
    if not old.chance > 0.0:
        return replace(lobes, diffuse=new)
    if _is_shaped(old) or _is_shaped(new):
        draw = _draw(old.chance, new.chance, seed)
        drawn = _diffuse_times(old if draw.is_first else new, draw.gain)
        return replace(lobes, diffuse=drawn, is_drawn=True)
    both = replace(old, chance=old.chance + new.chance, color=old.color + new.color)
    return replace(lobes, diffuse=both)


@kernel
def _is_shaped(lobe: DiffuseLobe) -> bool:
    """Whether it is other than Lambert's."""
    terms = abs(xyz(lobe.coating.low)) + abs(lobe.coating.high) + abs(lobe.coating.low.w)
    return lobe.is_burley or largest(terms + lobe.sheen) > 0.0


@kernel
def _with_sheen(lobes: Lobes, new: SheenLobe, seed: uint) -> Lobes:
    old = lobes.sheen
    if old.chance > 0.0 and new.chance > 0.0:
        draw = _draw(old.chance, new.chance, seed)
        drawn = _sheen_times(old if draw.is_first else new, draw.gain)
        return replace(lobes, sheen=drawn, is_drawn=True)
    return replace(lobes, sheen=new if new.chance > 0.0 else old)


@kernel
def _with_specular(lobes: Lobes, other: Lobes, seed: uint) -> Lobes:
    """Only `specular` can have films, so a lobe with one takes that place."""
    if other.specular.chance > 0.0 and _has_film(other):
        if lobes.specular.chance > 0.0 and _has_film(lobes):
            draw = _draw(lobes.specular.chance, other.specular.chance, seed)
            drawn = _with_films_of(lobes, lobes if draw.is_first else other, draw.gain)
            return replace(drawn, is_drawn=True)
        return _with_gloss(_with_films_of(lobes, other, splat(1.0)), lobes.specular, seed)
    return _with_gloss(lobes, other.specular, seed)


@kernel
def _has_film(lobes: Lobes) -> bool:
    return largest(lobes.dielectric_film.weight + lobes.metal_film.weight) > 0.0


@kernel
def _with_films_of(lobes: Lobes, source: Lobes, by: Vec3) -> Lobes:
    return replace(
        lobes,
        specular=_glossy_times(source.specular, by),
        dielectric_film=_film_times(source.dielectric_film, by),
        metal_film=_film_times(source.metal_film, by),
    )


@kernel
def _with_gloss(lobes: Lobes, new: GlossyLobe, seed: uint) -> Lobes:
    if new.chance > 0.0:
        if lobes.specular.chance > 0.0:
            old = lobes.coat
            if old.chance > 0.0:
                draw = _draw(old.chance, new.chance, seed)
                drawn = _glossy_times(old if draw.is_first else new, draw.gain)
                return replace(lobes, coat=drawn, is_drawn=True)
            return replace(lobes, coat=new)
        return replace(lobes, specular=new, dielectric_film=NO_FILM, metal_film=NO_FILM)
    return lobes


@kernel
def _with_boundary(lobes: Lobes, new: BoundaryLobe, seed: uint) -> Lobes:
    old = lobes.boundary
    if old.chance > 0.0 and new.chance > 0.0:
        draw = _draw(old.chance, new.chance, seed)
        drawn = _boundary_times(old if draw.is_first else new, draw.gain)
        return replace(lobes, boundary=drawn, is_drawn=True)
    return replace(lobes, boundary=new if new.chance > 0.0 else old)


@kernel
def _with_phong(lobes: Lobes, new: PhongLobe, seed: uint) -> Lobes:
    old = lobes.phong
    if old.chance > 0.0 and new.chance > 0.0:
        draw = _draw(old.chance, new.chance, seed)
        drawn = _phong_times(old if draw.is_first else new, draw.gain)
        return replace(lobes, phong=drawn, is_drawn=True)
    return replace(lobes, phong=new if new.chance > 0.0 else old)


@kernel
def _with_delta(lobes: Lobes, new: DeltaLobe, seed: uint) -> Lobes:
    old = lobes.delta
    refracts = largest(new.refraction) > 0.0
    if refracts and largest(old.refraction) > 0.0 and old.eta != new.eta:
        draw = _draw(old.chance, new.chance, seed)
        drawn = _delta_times(old if draw.is_first else new, draw.gain)
        return replace(lobes, delta=drawn, is_drawn=True)
    both = DeltaLobe(
        old.chance + new.chance,
        old.reflection + new.reflection,
        old.refraction + new.refraction,
        new.eta if refracts else old.eta,
    )
    return replace(lobes, delta=both)


@kernel
def _with_subsurface(lobes: Lobes, new: SubsurfaceLobe, seed: uint) -> Lobes:
    old = lobes.subsurface
    if old.chance > 0.0 and new.chance > 0.0:
        draw = _draw(old.chance, new.chance, seed)
        drawn = _subsurface_times(old if draw.is_first else new, draw.gain)
        return replace(lobes, subsurface=drawn, is_drawn=True)
    return replace(lobes, subsurface=new if new.chance > 0.0 else old)


@kernel
def _with_own(lobes: Lobes, new: OwnLobe, seed: uint) -> Lobes:
    if new.chance > 0.0:
        if lobes.own.chance > 0.0:
            old = lobes.second_own
            if old.chance > 0.0:
                draw = _draw(old.chance, new.chance, seed)
                drawn = _own_times(old if draw.is_first else new, draw.gain)
                return replace(lobes, second_own=drawn, is_drawn=True)
            return replace(lobes, second_own=new)
        return replace(lobes, own=new)
    return lobes


@kernel
def _diffuse_times(lobe: DiffuseLobe, by: Vec3) -> DiffuseLobe:
    chance = lobe.chance * average(by)
    return replace(lobe, chance=chance, color=lobe.color * by, sheen=lobe.sheen * by)


@kernel
def _sheen_times(lobe: SheenLobe, by: Vec3) -> SheenLobe:
    return replace(lobe, chance=lobe.chance * average(by), color=lobe.color * by)


@kernel
def _glossy_times(lobe: GlossyLobe, by: Vec3) -> GlossyLobe:
    chance = lobe.chance * average(by)
    return replace(lobe, chance=chance, head_on=lobe.head_on * by, grazing=lobe.grazing * by)


@kernel
def _film_times(film: Film, by: Vec3) -> Film:
    return replace(film, weight=film.weight * by)


@kernel
def _boundary_times(lobe: BoundaryLobe, by: Vec3) -> BoundaryLobe:
    return replace(
        lobe,
        chance=lobe.chance * average(by),
        reflection=lobe.reflection * by,
        transmission=lobe.transmission * by,
        lustre=Lustre(lobe.lustre.head_on * by, lobe.lustre.grazing * by),
    )


@kernel
def _phong_times(lobe: PhongLobe, by: Vec3) -> PhongLobe:
    return PhongLobe(lobe.chance * average(by), lobe.color * by, lobe.exponent)


@kernel
def _delta_times(lobe: DeltaLobe, by: Vec3) -> DeltaLobe:
    chance = lobe.chance * average(by)
    return DeltaLobe(chance, lobe.reflection * by, lobe.refraction * by, lobe.eta)


@kernel
def _subsurface_times(lobe: SubsurfaceLobe, by: Vec3) -> SubsurfaceLobe:
    return replace(lobe, chance=lobe.chance * average(by), share=lobe.share * by)


@kernel
def _own_times(lobe: OwnLobe, by: Vec3) -> OwnLobe:
    return replace(lobe, chance=lobe.chance * average(by), weight=lobe.weight * by)
