"""Glass that leaves a ray's direction as it was, so that a shadow ray can be aimed through it.

A thin wall moves no ray. A flat pane moves it sideways, which matters only to a small light
nearby.

A rough face also turns it a little: it adds a kick to the part of (index times direction) that lies
in its plane. Kicks at parallel faces add up. So a shadow ray draws them first, for each `Sheet` in
its way, and sets out from the light's direction less their sum. It then ends exactly on the light.
"""

from sunlit.compiler.language import kernel, sqrt, struct, uint
from sunlit.kernels.geometry.rays import plane_error
from sunlit.kernels.maths.boxes import Box, grown, touches
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import INV_PI, log, safe_sqrt, with_sign_of
from sunlit.kernels.maths.vectors import ZERO, Vec3, along, dot, on_unit_circle, reject
from sunlit.kernels.media.records import BENDS, SHEETS, Media, Sheet
from sunlit.kernels.sampling.sobol import Decision, Sampler, fork_sampler, sample_2d

# In radians. The faces of a pane are no more parallel than a file's rounding leaves them.
_PARALLEL = 3e-4
_PARALLEL_SHEETS = 1 - 1e-6
# A sheet is in the way of rays that miss it by up to this many widths of its kicks.
_SHEET_MARGIN = 16.0
_NARROWEST_KICK = 1e-7


@struct
class Passage:
    """The panes that a ray has crossed since it last turned."""

    panes: int
    index: float  # Here, over the index where it turned.
    slip: Vec3  # What the smooth faces have added to (index times direction).
    is_shifted: bool
    sheets: uint  # A bit for each.


NO_PASSAGE = Passage(0, 1.0, ZERO, False, uint(0))


@struct
class Kick:
    offset: Vec3
    pdf: float  # Over the sheet's plane.


@kernel
def pane_of(media: Media, primitive: int) -> int:
    return media.panes[primitive] if primitive < len(media.panes) else BENDS


@kernel
def crossed(passage: Passage, pane: int, before: Vec3, after: Vec3, eta: float) -> Passage:
    """With one more face, of which `pane` is the entry in `Media.panes`."""
    index = passage.index * eta
    if SHEETS and pane >= 0:
        return Passage(passage.panes + 1, index, passage.slip, True, passage.sheets | bit(pane))
    slip = passage.slip + after * index - before * passage.index
    is_shifted = passage.is_shifted or eta != 1.0
    return Passage(passage.panes + 1, index, slip, is_shifted, passage.sheets)


@kernel
def is_parallel(passage: Passage) -> bool:
    return dot(passage.slip, passage.slip) + (passage.index - 1.0) ** 2 < _PARALLEL**2


@kernel
def sheets_toward(media: Media, origin: Vec3, to_light: Vec3) -> uint:
    """The first sheet in the way of a light, and the others that are parallel to it."""
    found = uint(0)
    normal = ZERO
    for number in range(len(media.sheets) if SHEETS else 0):
        sheet = media.sheets[number]
        cosine = dot(sheet.normal, to_light)
        height = dot(sheet.normal, origin) + sheet.offset
        distance = -height / cosine if abs(height) > plane_error(sheet.normal, abs(origin)) else 0.0
        point = along(origin, to_light, distance)
        margin = _SHEET_MARGIN * _kick_width(sheet, to_light) * distance
        is_in_way = distance > 0.0 and touches(grown(sheet.box, margin), Box(point, point))
        if is_in_way and (found == 0 or abs(dot(sheet.normal, normal)) > _PARALLEL_SHEETS):
            found |= bit(number)
            normal = sheet.normal
    return found


@kernel
def aim_through(media: Media, sheets: uint, to_light: Vec3, sampler: Sampler, depth: int) -> Vec3:
    """The direction that the kicks of these sheets turn to the light's; zero if there is none."""
    total = ZERO
    normal = ZERO
    for number in range(len(media.sheets)):
        if sheets & bit(number) != 0:
            total += kick_at(media, number, to_light, sampler, depth).offset
            normal = media.sheets[number].normal
    return kicked(to_light, normal, -total, 1.0)


@kernel
def kick_at(media: Media, number: int, to_light: Vec3, sampler: Sampler, depth: int) -> Kick:
    """It is distributed as the slopes of the sheet's facets are."""
    sheet = media.sheets[number]
    u = sample_2d(fork_sampler(sampler, number), Decision.KICK, depth)
    squared = u.y / (1.0 - u.y) if sheet.is_ggx else -log(1.0 - u.y)
    density = (1.0 - u.y) ** 2 if sheet.is_ggx else 1.0 - u.y
    width = _kick_width(sheet, to_light)
    planar = on_unit_circle(u.x) * (width * sqrt(squared))
    offset = to_world(frame_around(sheet.normal), Vec3(planar.x, planar.y, 0.0))
    return Kick(offset, density * INV_PI / width**2)


@kernel
def kicked(direction: Vec3, normal: Vec3, offset: Vec3, eta: float) -> Vec3:
    """Snell's law, with an offset in the plane. It is zero if the ray cannot go on."""
    planar = (reject(direction, normal) + offset) / eta
    squared = 1.0 - dot(planar, planar)
    if squared <= 0.0:
        return ZERO
    return along(planar, normal, with_sign_of(sqrt(squared), dot(direction, normal)))


@kernel
def bit(number: int) -> uint:
    return uint(1) << number


@kernel
def _kick_width(sheet: Sheet, to_light: Vec3) -> float:
    cosine = abs(dot(sheet.normal, to_light))
    inner = -cosine if sheet.is_thin else safe_sqrt(sheet.index**2 - 1.0 + cosine**2)
    return max(_NARROWEST_KICK, sheet.alpha * abs(inner - cosine))
