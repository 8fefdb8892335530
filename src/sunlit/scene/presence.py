"""Which of a scene's things can be seen at all, and which give light."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.scene import transforms
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.extents import centres_and_radii
from sunlit.scene.faces import area_vectors, corner_blocks
from sunlit.scene.formulas import Formula, Step
from sunlit.scene.lights import Light, SpotLight
from sunlit.scene.materials import Diffuse, ShadowCatcher
from sunlit.scene.media import Medium, medium_of
from sunlit.scene.patterns import Dots, Mapped, Noise
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import (
    NO_SURFACE,
    Curves,
    Mesh,
    PointCloud,
    Shape,
    is_hidden,
    is_intangible,
    light_of,
    sides_of,
)
from sunlit.scene.textures import (
    Absolute,
    Add,
    Channel,
    Checker,
    ImageSource,
    ImageTexture,
    Mix,
    Multiply,
    Power,
    Projected,
    Ramp,
    Texture,
    UvTransform,
    VertexColor,
)

Peaks: TypeAlias = dict[str, float]
"""The most that a texture gives in its "rgb" and in its "a"."""

ImagePeaks: TypeAlias = Callable[[ImageSource], Peaks]
WHITE: Peaks = {"rgb": 1, "a": 1}


def array_peaks(pixels: ImageSource) -> Peaks:
    """Colours that may show count as white, and so do files, which this layer cannot read."""
    if not isinstance(pixels, np.ndarray):
        return WHITE
    channels = pixels.shape[-1]
    full = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    alpha = np.fmax.reduce(pixels[..., -1], None, initial=0) / full if channels in (2, 4) else 1
    return {"rgb": float(pixels[..., : 3 if channels > 2 else 1].any()), "a": float(alpha)}


def peak(value: Any, images: ImagePeaks, colors: NDArray[Any] | None, part: str = "rgb") -> float:
    """The most that a number, a colour or a texture gives, on a shape with these `colors`."""
    known: dict[tuple[int, str], float] = {}  # A graph may reach one texture in very many ways.

    def once(operand: Any, part: str) -> float:
        if (id(operand), part) not in known:
            known[id(operand), part] = _peak(operand, images, colors, part, once)
        return known[id(operand), part]

    return once(value, part)


def _peak(
    value: Any, images: ImagePeaks, colors: NDArray[Any] | None, part: str,
    peak_of: Callable[[Any, str], float],
) -> float:  # fmt: skip
    def of(operand: Any, part: str = part) -> float:
        return peak_of(operand, part)

    match value:
        case Multiply():
            return of(value.first) * of(value.second)
        case Mix() | Checker():
            return max(of(value.first), of(value.second))
        case Dots():
            return max(of(value.inside), of(value.outside))
        case Noise():
            return max(of(value.low), of(value.high))
        case UvTransform() | Mapped() | Absolute():
            return of(value.source)
        case Projected():
            return of(value.image)
        case ImageTexture():
            return images(value.source)[part]
        case VertexColor() if colors is not None:
            return array_peaks(colors)[part]
        case _ if part == "a":
            return 1
        case Formula():
            return _formula_peak(value, of)
        case Add():
            return of(value.first) + of(value.second)
        case Power(exponent=tuple(exponents)) if min(exponents) > 0:
            with np.errstate(over="ignore"):
                return float(np.minimum(np.power(of(value.base), exponents), MAX_RADIANCE).max())
        case Channel():
            return of(value.source, "a" if value.channel == "a" else "rgb")
        case Ramp(stops=[_, *_]) if (key := of(value.source)) < 1:
            passed = sum(position <= key for position, _ in value.stops)
            return max(of(color) for _, color in value.stops[: passed + 1])
        case Texture():
            return 1
    return abs(value) if isinstance(value, float) else float(max(map(abs, value)))


def _formula_peak(formula: Formula, peak_of: Callable[[Any], float]) -> float:
    """A quotient or a power of textures has no bound, and is given a guess that is not zero."""
    peaks: list[float] = []
    for term in formula.terms:
        match term:
            case Step("+" | "-", first, second):
                most = peaks[first] + peaks[second]
            case Step("*", first, second):
                most = peaks[first] * peaks[second]
            case Step("/", first, second):
                most = peaks[first] / (peaks[second] or 1)
            case Step("**", first, _):
                most = max(1, peaks[first])
            case Step(_, first, _):
                most = peaks[first]
            case _:
                most = peak_of(term)
        peaks.append(min(most, MAX_RADIANCE))
    return peaks[-1]


def is_dead_lamp(shape: Shape) -> bool:
    """A shape that is there only to give light, and gives none."""
    is_off = getattr(shape, "light", None) is not None and not light_of(shape)
    return is_off and (is_hidden(shape) or shape.material == Diffuse(0))


def as_met_by_rays(shape: Shape) -> Shape:
    return replace(shape, material=NO_SURFACE) if is_intangible(shape) else shape


def is_shown(shape: Shape) -> bool:
    """Whether a camera sees this shape's surface or what fills it, if no texture clears it."""
    if is_hidden(shape) or is_dead_lamp(shape) or isinstance(shape.material, ShadowCatcher):
        return False
    if not shape.material.visible:
        return False
    interior, _ = sides_of(shape)
    return shape.material.total_opacity() != 0 or interior not in (None, Medium())


def is_clear(shape: Shape, images: ImagePeaks) -> bool:
    return peak(shape.material.total_opacity(), images, getattr(shape, "colors", None)) == 0


def has_area(shape: Shape) -> bool:
    if isinstance(shape, PointCloud | Curves):
        return len(centres_and_radii(shape)[0]) > 0
    if not isinstance(shape, Mesh):
        return True
    linear = shape.to_world[:3, :3]
    if transforms.collapses(linear[None])[0]:
        return False
    placed = (corners @ linear.T + shape.to_world[:3, 3] for _, corners in corner_blocks([shape]))
    return any(area_vectors(corners).any() for corners in placed)


def shines(light: Light) -> bool:
    is_shut = isinstance(light, SpotLight) and light.outer_angle == 0
    return bool(np.any(light.color())) and not is_shut


def glows_above(
    objects: Sequence[Shape], radiance: float, images: ImagePeaks = array_peaks
) -> bool:
    """Whether any of the objects gives light that may be brighter than this."""
    lamps = [(each, light.radiance) for each in objects if (light := light_of(each))]
    lamps.sort(key=lambda lamp: isinstance(lamp[1], Texture))  # A plain one saves reading images.
    return any(
        peak(glow, images, getattr(each, "colors", None)) > radiance
        and (is_intangible(each) or not is_clear(each, images))
        and has_area(each)
        for each, glow in lamps
    )


def has_light(scene: Scene, images: ImagePeaks) -> bool:
    """Beside its environment."""
    fillings = {scene.medium, *(side for each in scene.objects for side in sides_of(each))}
    if any(np.any(medium_of(each).emission) for each in fillings if each):
        return True
    return any(map(shines, scene.lights)) or glows_above(scene.objects, 0, images)
