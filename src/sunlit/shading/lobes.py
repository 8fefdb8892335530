"""The lobes that a material returns. They can be added, scaled by numbers or colours, and mixed.

Calling a built-in material, as in `Plastic(color, roughness=0.2)`, gives its lobes too.
"""

# Here a call of a built-in material gives lobes, which no type checker can know.
# mypy: disable-error-code="no-any-return"

from collections.abc import Callable
from typing import Any, TypeAlias

from sunlit.kernels.materials import fresnel as fresnels
from sunlit.kernels.materials.films import Film, film_reflectance
from sunlit.kernels.materials.lobes import Lobes
from sunlit.kernels.maths.scalars import INV_PI
from sunlit.kernels.maths.vectors import ONE, Vec2, Vec3, largest
from sunlit.kernels.sampling import warps
from sunlit.scene import materials
from sunlit.shading.maths import clamp, saturate

Shade: TypeAlias = Vec3 | float

_built_in: Any = materials


def diffuse(color: Shade) -> Lobes:
    """Lambert's law."""
    return _built_in.Diffuse(color)


def translucent(color: Shade) -> Lobes:
    """Lambert's law, on the far side of a thin sheet."""
    return _built_in.Translucent(0.0, color)


def glossy(color: Shade, roughness: float = 0.3, anisotropy: float = 0.0) -> Lobes:
    """A metal that has `color` head on, and turns white toward its rim."""
    return _built_in.Principled(color, 1.0, roughness, specular=0.0, anisotropy=anisotropy)


def metal(eta: Shade, k: Shade, roughness: float = 0.3, anisotropy: float = 0.0) -> Lobes:
    """One with the index `eta` + i`k`."""
    return _built_in.RoughMetal(roughness, eta, k, anisotropy=anisotropy, distribution="ggx")


def mirror(color: Shade = 1.0) -> Lobes:
    return _built_in.Mirror(color)


def glass(ior: float = 1.5, roughness: float | None = None, color: Shade = 1.0) -> Lobes:
    """It is smooth unless it is given a `roughness`."""
    if roughness is None:
        return _built_in.Glass(ior, transmission_color=color)
    return _built_in.RoughGlass(roughness, ior, transmission_color=color, distribution="ggx")


def sheen(color: Shade, roughness: float = 0.5) -> Lobes:
    """The fibres on cloth."""
    return _built_in.Principled(
        0.0, roughness=1.0, specular=0.0, sheen_color=color, sheen_roughness=roughness
    )


def coat(base: Lobes, roughness: float = 0.0, ior: float = 1.5, weight: float = 1.0) -> Lobes:
    """`base` under varnish."""
    return layer(_built_in.Principled(0.0, 0.0, roughness, ior) * saturate(weight), base)


def thin_film(
    thickness: float, ior: float = 1.3, roughness: float = 0.0, base_ior: float = 1.5
) -> Lobes:
    """What a film reflects, as of oil or soap. Its `thickness` is in nanometres."""
    return _built_in.Principled(
        0.0, 0.0, roughness, base_ior, iridescence=1.0, iridescence_ior=ior,
        iridescence_thickness=thickness,
    )  # fmt: skip


def emission(color: Shade) -> Lobes:
    """It lights what is near only by chance. An `AreaLight` does that with far less noise."""
    return _built_in.Unlit(1.0) * color


def layer(top: Lobes, base: Lobes) -> Lobes:
    """`base` gets the light that `top` does not reflect."""
    return top + base * (1.0 - largest(top.albedo))


def lobe(
    value: Callable[..., Any], sample: Callable[..., Any] | None = None,
    density: Callable[..., Any] | None = None, /, *, albedo: Any = None, transmits: bool = False,
    **parameters: Any,
) -> Lobes:  # fmt: skip
    """A lobe of one's own, from three functions of directions whose +Z is the normal.

    `value(outgoing, incoming)` is the BSDF, without the cosine. `sample(outgoing, u)` makes an
    incoming direction of two random numbers, and `density(outgoing, incoming)` is how densely it
    does so, over solid angle. Without those two, the lobe is sampled by the cosine.

    Each function also gets those of the `parameters` that it names. `albedo` is an estimate, for
    the pass of that name and for sharing samples with other lobes.
    """
    raise TypeError("lobe() has meaning only inside a function that sunlit.material has marked")


def sample_cosine(u: Vec2) -> Vec3:
    """A direction above the surface, with the density `cosine_density`."""
    return warps.sample_cosine(u)


def cosine_density(incoming: Vec3) -> float:
    return max(0.0, incoming.z) * INV_PI


def fresnel(cosine: float, ior: float = 1.5) -> float:
    """The share of light that a smooth, clear surface reflects."""
    return fresnels.clear_fresnel(saturate(cosine), ior)


def film_color(cosine: float, thickness: float, ior: float = 1.3, base_ior: Any = 1.0) -> Vec3:
    """The same for a film that is `thickness` nanometres thick, on a base or in the air."""
    film = Film(ONE, clamp(ior, 1.0, 4.0), max(0.0, thickness), clamp(base_ior, 1.0, 100.0))
    return film_reflectance(film, saturate(cosine))
