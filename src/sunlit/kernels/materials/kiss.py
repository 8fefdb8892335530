"""KISS, nano-kazen's standard material."""

from sunlit.compiler.language import kernel
from sunlit.kernels.buffers import Material
from sunlit.kernels.materials.fresnel import schlick_weight
from sunlit.kernels.materials.ggx import ggx_alpha
from sunlit.kernels.materials.lobes import DiffuseLobe, GlossyLobe, Lobes
from sunlit.kernels.maths.scalars import lerp
from sunlit.kernels.maths.vectors import ONE, Vec3, average, luminance, mix, splat


@kernel
def kiss_lobes(material: Material, outgoing: Vec3) -> Lobes:
    base, dielectric = material.color, 1.0 - material.metallic
    tint = base / luminance(base) if luminance(base) > 0.0 else ONE
    sheen = dielectric * material.sheen * mix(ONE, tint, material.sheen_tint)
    plastic = 0.08 * material.specular * mix(ONE, tint, material.specular_tint)
    head_on = mix(plastic, base, material.metallic)
    coat = 0.25 * material.clearcoat
    grazing = max(0.02, schlick_weight(outgoing.z))
    return Lobes(
        DiffuseLobe(
            average(dielectric * base + 0.1 * sheen),
            dielectric * base,
            True,
            material.roughness,
            sheen,
        ),
        GlossyLobe(
            lerp(average(head_on), 1.0, grazing),
            ggx_alpha(material.roughness, material.anisotropy),
            head_on,
            ONE,
        ),
        GlossyLobe(
            coat * lerp(0.04, 1.0, grazing),
            ggx_alpha(lerp(0.01, 0.3, material.clearcoat_roughness), material.anisotropy),
            splat(0.04 * coat),
            splat(coat),
        ),
    )
