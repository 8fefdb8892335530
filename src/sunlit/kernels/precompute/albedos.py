"""Filling the albedo tables by integrating the lobes. This is for the host."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, uint
from sunlit.kernels.materials.albedo import (
    ASPECTS,
    AZIMUTHS,
    INDICES,
    ROUGHNESSES,
    SLICE,
    SMOOTHEST,
    STRONGEST,
    VIEWS,
)
from sunlit.kernels.materials.boundary import eval_boundary, sample_boundary
from sunlit.kernels.materials.ggx import alpha_of, sample_ggx
from sunlit.kernels.materials.lobes import (
    BoundaryLobe,
    DiffuseLobe,
    GlossyLobe,
    Response,
    eval_diffuse,
    eval_glossy,
    glossy_alpha,
)
from sunlit.kernels.maths.scalars import lerp, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec2, Vec3, Vec4, normalize, reflect, splat
from sunlit.kernels.sampling.sobol import Decision, sample_2d, start_sampler
from sunlit.kernels.sampling.warps import sample_cosine

# With these as their colours, one evaluation gives a lobe's two terms in two channels.
_FIRST = Vec3(1.0, 0.0, 0.0)
_SECOND = Vec3(0.0, 1.0, 0.0)


@resources
class Table:
    cells: Buffer[Vec4]
    samples: int


@kernel
def bake_reflection(table: Table) -> None:
    for cell in parallel(len(table.cells)):
        slice = cell // SLICE
        roughness = _roughness(cell)
        aspect = (1.0 - (slice // AZIMUTHS) / (ASPECTS - 1)) ** 2
        outgoing = _view(cell, (slice % AZIMUTHS / (AZIMUTHS - 1)) ** 2)
        glossy = GlossyLobe(
            1.0, alpha_of(roughness), (1.0 - aspect) / (1.0 + aspect), _FIRST, _SECOND
        )
        diffuse = DiffuseLobe(1.0, _FIRST, True, roughness, _SECOND)
        total = Vec4(0.0, 0.0, 0.0, 0.0)
        for index in range(table.samples):
            u = sample_2d(start_sampler(uint(0), cell, index), Decision.SCATTER, 0)
            half = sample_ggx(glossy_alpha(glossy), outgoing, u)
            incoming = reflect(outgoing, half)
            gloss = ZERO
            if incoming.z > 0.0:
                gloss = _weight(eval_glossy(glossy, outgoing, incoming, half))
            incoming = sample_cosine(u)
            matte = _weight(
                eval_diffuse(diffuse, outgoing, incoming, normalize(outgoing + incoming))
            )
            total += Vec4(gloss.x, gloss.y, matte.x, matte.y)
        table.cells[cell] = total / table.samples


@kernel
def bake_glass(table: Table) -> None:
    for cell in parallel(len(table.cells)):
        strength = STRONGEST * (2.0 * (cell // SLICE) / (INDICES - 1) - 1.0)
        eta = (1.0 + strength * abs(strength)) / (1.0 - strength * abs(strength))
        alpha = alpha_of(_roughness(cell))
        outgoing = _view(cell, 1.0)
        lobe = BoundaryLobe(1.0, alpha, True, splat(eta), ZERO, ONE, ONE, False)
        total = 0.0
        for index in range(table.samples):
            u = sample_2d(start_sampler(uint(0), cell, index), Decision.SCATTER, 0)
            incoming = sample_boundary(lobe, outgoing, u, (index + 0.5) / table.samples)
            if incoming.z != 0.0:
                compression = eta**2 if incoming.z < 0.0 else 1.0
                total += _weight(eval_boundary(lobe, outgoing, incoming)).x * compression
        table.cells[cell] = Vec4(total / table.samples, 0.0, 0.0, 0.0)


@kernel
def _view(cell: int, cos_azimuth: float) -> Vec3:
    cosine = max(1e-6, (cell % VIEWS / (VIEWS - 1)) ** 4)
    level = safe_sqrt(1.0 - cosine**2) * Vec2(cos_azimuth, safe_sqrt(1.0 - cos_azimuth**2))
    return Vec3(level.x, level.y, cosine)


@kernel
def _roughness(cell: int) -> float:
    return lerp(SMOOTHEST, 1.0, cell % SLICE // VIEWS / (ROUGHNESSES - 1)) ** 2


@kernel
def _weight(response: Response) -> Vec3:
    return response.value * ratio(1.0, response.pdf)
