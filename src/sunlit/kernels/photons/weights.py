"""How a caustic is shared between photons and camera paths.

Sharp lobes keep the density of rays as it is. So the odds that a photon finds some light, against
a bounced ray, need only the two ends of the path: the light's brightness over a usual photon's
flux, and the `anchor`, the area of a merge times the projected solid angle of a bounce.
"""

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.lights.samples import LightSample
from sunlit.kernels.materials.bsdf import Evaluation
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.maths.frames import to_local
from sunlit.kernels.maths.scalars import NONE, ratio
from sunlit.kernels.maths.vectors import Vec3, average, length
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.sampling.warps import power_heuristic
from sunlit.kernels.transport.view import Camera

STEEPEST_WIDTH = 5.0
"""The most by which `view_width` changes for each unit of distance."""

# The whole sphere of directions, times the usual chance that a photon scatters within a merge.
_MEDIUM_ANCHOR = 0.1


@kernel
def view_width(camera: Camera, point: Vec3) -> float:
    """About how wide the picture is at a point. Out of view it grows, since detail matters less."""
    local = to_local(camera.axes, point - camera.position)
    half = sqrt(camera.half_size.x * camera.half_size.y)
    zoom = 1.0
    slant = 1.0
    width = 2.0 * half
    if not camera.is_orthographic:
        zoom = max(0.0, local.z)
        slant = 1.0 / sqrt(1.0 + half**2)
        width *= slant * length(local)
    x = abs(local.x - camera.shift.x * zoom) - camera.half_size.x * zoom
    y = abs(local.y - camera.shift.y * zoom) - camera.half_size.y * zoom
    return width + 2.0 * slant * length(Vec3(max(0.0, x), max(0.0, y), min(0.0, local.z)))


@kernel
def anchor_at(camera: Camera, surface: Surface, incoming: Vec3, pdf: float) -> float:
    """Without the round's radius, which is part of `PhotonMap.densities`."""
    area = view_width(camera, surface.position) ** 2
    if PHASE and surface.object == NONE:
        return area * _MEDIUM_ANCHOR
    return area * ratio(abs(incoming.z), pdf)


@kernel
def hot_spots_of(objects: int, object: int) -> int:
    """Their number as a caster, given the number of `objects`."""
    return NONE if PHASE and object == NONE else objects + object


@kernel
def glare(response: Evaluation, light: LightSample) -> float:
    """How bright a light makes the lobes that are not sharp."""
    return average((response.value - response.sharp) * light.weight)


@kernel
def unmerged_share(photons: PhotonMap, anchor: float, caster: int, brightness: float) -> float:
    """What is left for camera paths, of light whose first bounce is off `caster`."""
    if not PHOTONS or caster == NONE:
        return 1.0
    if 2 * caster >= len(photons.densities):
        brightness = max(0.0, brightness - photons.least_glare)
    density = photons.densities[caster]
    if not (anchor > 0.0 and density > 0.0):
        return 1.0
    return power_heuristic(1.0, density * brightness * anchor)
