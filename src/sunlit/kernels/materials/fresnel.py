"""How a smooth boundary divides light. `eta` is the index beyond it over the index before it."""

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.maths.scalars import ratio, safe_sqrt, saturate
from sunlit.kernels.maths.vectors import Vec3, along, dot, largest, splat

COAT_REFLECTANCE = 0.04
"""Head on, of the index 1.5 that clear coats have."""


@kernel
def schlick_weight(cosine: float) -> float:
    """How far reflectance has risen from its head-on value toward 1 (Schlick 1994)."""
    return saturate(1.0 - cosine) ** 5


@kernel
def fresnel(cosine: float, eta: float, k: float) -> float:
    """The exact reflectance for unpolarised light, where the index is eta + ik."""
    sine_squared = 1.0 - cosine**2
    real = eta**2 - k**2 - 1.0 + cosine**2
    modulus = sqrt(real**2 + (2.0 * eta * k) ** 2)
    crossed = cosine * safe_sqrt(2.0 * (modulus + real))
    across = ratio(modulus + cosine**2 - crossed, modulus + cosine**2 + crossed)
    squares = modulus * cosine**2 + sine_squared**2
    relative = ratio(squares - crossed * sine_squared, squares + crossed * sine_squared)
    return saturate(0.5 * across * (1.0 + relative))


@kernel
def colored_fresnel(cosine: float, eta: Vec3, k: Vec3) -> Vec3:
    red = fresnel(cosine, eta.x, k.x)
    if largest(k) == 0.0 and eta.x == eta.y == eta.z:
        return splat(red)
    return Vec3(red, fresnel(cosine, eta.y, k.y), fresnel(cosine, eta.z, k.z))


@kernel
def clear_fresnel(cosine: float, eta: float) -> float:
    """For a real index. It is exactly 0 or 1 where it should be, as a light pipe sums errors."""
    if eta == 1.0:
        return 0.0
    return fresnel(cosine, eta, 0.0) if refracted_cosine(cosine, eta) > 0.0 else 1.0


@kernel
def refracted_cosine(cosine: float, eta: float) -> float:
    """Zero where all is reflected."""
    return safe_sqrt(1.0 - (1.0 - cosine**2) / eta**2)


@kernel
def refract(outgoing: Vec3, normal: Vec3, eta: float) -> Vec3:
    cosine = dot(outgoing, normal)
    return along(outgoing * (-1.0 / eta), normal, cosine / eta - refracted_cosine(cosine, eta))
