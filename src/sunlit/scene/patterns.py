"""Textures that are computed from where a point is."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sunlit.errors import SceneError
from sunlit.scene import checks, transforms
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.inputs import Texture, boolean_input, nodes_of, number_input, setting
from sunlit.scene.textures import ColorInput, operand_input
from sunlit.scene.transforms import Matrix

OWN_KINDS = "object", "object_normal"
KINDS = (
    *("position", "uv", "normal", *OWN_KINDS),
    *("spherical", "cylindrical", "perspective", "equal_area"),
)
MAX_OCTAVES = 24


@dataclass(frozen=True, eq=False)
class Coordinates(Texture):
    """Three numbers that say where a point is, as red, green and blue.

    `kind` is "position" in the world, "uv", or the front's "normal"; or "object" or
    "object_normal", which are the position and the normal before the object's `to_world`. There a
    `Sphere` has its centre at the origin and a radius of 1. `transform` acts on those five.

    "spherical" gives the UVs of a `Sphere` about the origin, and the distance from that.
    "cylindrical" gives the same u, the height y, and the distance from the Y axis. "perspective"
    gives x / z, y / z and z. "equal_area" gives the UVs of an octahedral map of directions, with +Z
    in its middle, +X to the right and +Y above, and the distance. For these four, `transform` acts
    on the position first.

    A `period` along an axis says that whatever reads a "position" repeats after that much. Whole
    periods are then left out, which keeps it precise in a scene that is far from the origin.
    """

    tag = "Coordinates"

    kind: str = setting(checks.one_of(KINDS), "position")
    transform: Matrix = field(
        default_factory=transforms.identity, metadata={"check": transforms.affine}
    )
    period: checks.Color = setting(checks.channels(checks.MAX_RADIANCE), 0.0)

    @property
    def is_of_world_position(self) -> bool:
        return self.kind not in ("uv", "normal", *OWN_KINDS)


@dataclass(frozen=True, eq=False)
class Mapped(Texture):
    """Reads `source` with the red and the green of `uvs` in place of the surface's UVs."""

    tag = "Mapped"

    source: ColorInput = operand_input()
    uvs: ColorInput = operand_input(is_data=True)


@dataclass(frozen=True, eq=False)
class Composite(Texture):
    """The base of textures that stand for a `graph` of others, which their fields decide."""

    graph: Texture = field(init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        graph = self.compose()
        object.__setattr__(self, "graph", graph)
        object.__setattr__(self, "_depth", graph._depth)

    def compose(self) -> Texture:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Noise(Texture):
    """Perlin noise that fills space, in blobs of about `size`, from `low` to `high`.

    Each of its `octaves` is half the size of the last, and `roughness` times as strong. Many strong
    ones can pass `low` and `high`. Those of `turbulent` noise fold back up from `low`, in creases.
    """

    tag = "Noise"

    low: ColorInput = operand_input(0.0)
    high: ColorInput = operand_input(1.0)
    size: float = number_input(1.0, 1 / MAX_COORDINATE, MAX_COORDINATE, textured=False)
    octaves: float = number_input(4, high=MAX_OCTAVES, textured=False)
    roughness: float = number_input(0.5, -2, 2, textured=False)
    turbulent: bool = boolean_input(False)
    coordinates: ColorInput = operand_input(Coordinates(), is_data=True)


@dataclass(frozen=True, eq=False)
class Dots(Texture):
    """Polka dots, in some of the unit cells of the UVs, and off their centres."""

    tag = "Dots"

    inside: ColorInput = operand_input(1.0)
    outside: ColorInput = operand_input(0.0)
    coordinates: ColorInput = operand_input(Coordinates("uv"), is_data=True)


def repeated(coordinates: Any, period: ArrayLike) -> Any:
    """With this period, if they are positions in the world."""
    is_position = isinstance(coordinates, Coordinates) and coordinates.kind == "position"
    return replace(coordinates, period=np.asarray(period)) if is_position else coordinates


def reads_own_space(root: object) -> bool:
    """Whether any texture of some materials or lights follows its object's transform."""
    return any(isinstance(each, Coordinates) and each.kind in OWN_KINDS for each in nodes_of(root))


def own_directions(to_world: Matrix) -> Matrix:
    """The matrix that takes directions in the world to those of a light at `to_world`."""
    linear = to_world[:3, :3]
    if np.linalg.matrix_rank(linear) < 3:
        raise SceneError("the light's transform flattens it")
    matrix = transforms.identity()
    matrix[:3, :3] = np.linalg.inv(linear)
    return matrix


def slide_coordinates(to_world: Matrix, half_width: float, half_height: float) -> Coordinates:
    """The UVs of a direction, on a slide at z = 1. A negative size mirrors the slide."""
    to_slide = transforms.identity()
    to_slide[0] = 0.5 / half_width, 0, 0.5, 0
    to_slide[1] = 0, 0.5 / half_height, 0.5, 0
    return Coordinates("perspective", to_slide @ own_directions(to_world))
