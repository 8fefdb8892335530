"""The lobes that materials are made of.

A lobe's `chance` is its share of the samples, in any unit until `bsdf.lobes_of` normalises them.
A lobe with no chance is absent.
"""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.materials.fresnel import schlick_weight
from sunlit.kernels.materials.ggx import eval_ggx
from sunlit.kernels.maths.scalars import INV_PI, lerp
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, dot, mix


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


@struct
class GlossyLobe:
    """Reflection from microfacets, whose colour goes from `head_on` to `grazing`."""

    chance: float
    alpha: Vec2
    head_on: Vec3
    grazing: Vec3


@struct
class Lobes:
    diffuse: DiffuseLobe
    specular: GlossyLobe
    coat: GlossyLobe


NO_RESPONSE = Response(ZERO, 0.0)
NO_GLOSS = GlossyLobe(0.0, Vec2(1.0, 1.0), ZERO, ZERO)
NO_LOBES = Lobes(DiffuseLobe(0.0, ZERO, False, 0.0, ZERO), NO_GLOSS, NO_GLOSS)


@kernel
def add_response(a: Response, b: Response) -> Response:
    return Response(a.value + b.value, a.pdf + b.pdf)


@kernel
def lambert(chance: float, color: Vec3) -> DiffuseLobe:
    return DiffuseLobe(chance, color, False, 0.0, ZERO)


@kernel
def eval_diffuse(lobe: DiffuseLobe, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    """Lambert's law, or Disney's diffuse with retro-reflection and sheen (Burley 2015)."""
    value = lobe.color * INV_PI
    if lobe.is_burley:
        cosine = dot(outgoing, half)
        view, light = schlick_weight(outgoing.z), schlick_weight(incoming.z)
        retro = 2.0 * lobe.roughness * cosine**2
        smooth = lerp(1.0, 0.5, view) * lerp(1.0, 0.5, light)
        value *= smooth + retro * (view + light + view * light * (retro - 1.0))
        value += lobe.sheen * schlick_weight(cosine)
    return Response(value * incoming.z, lobe.chance * incoming.z * INV_PI)


@kernel
def eval_glossy(lobe: GlossyLobe, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    facets = eval_ggx(lobe.alpha, outgoing, incoming, half)
    color = mix(lobe.head_on, lobe.grazing, schlick_weight(dot(outgoing, half)))
    return Response(color * (0.25 * facets.weight), lobe.chance * 0.25 * facets.density)
