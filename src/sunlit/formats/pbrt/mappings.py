"""Where pbrt's textures lie: on the UVs, or in space."""

import numpy as np

from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.texture_arithmetic import multiply, power, uv_transformed
from sunlit.scene.patterns import Coordinates, Mapped
from sunlit.scene.textures import Channel, ColorInput, Texture
from sunlit.scene.transforms import Matrix, identity, scale

# pbrt's pole is +Z and Sunlit's +Y. Its cylinder has its seam at -X, and its sphere at +X.
_CYLINDER_AXES = identity()[[1, 2, 0, 3]]
_SPHERE_AXES = scale((-1, 1, -1)) @ _CYLINDER_AXES
_FROM_THE_POLE = [[0, -1, 1], [1, 0, 0]]  # Its s runs down from the pole, and its t around.


def in_space(parameters: Parameters, to_world: Matrix, factor: float = 1) -> Coordinates:
    """The points of a solid texture, times `factor`."""
    # pbrt-v3 applies the transform where it means to undo it, and its scenes are made to suit.
    to_texture = to_world if parameters.version < 4 else _inverse(parameters, to_world)
    return Coordinates("position", scale(factor) @ to_texture)


def on_surface(parameters: Parameters, to_world: Matrix, pattern: Texture) -> ColorInput:
    """`pattern` with the s and t of the statement's `mapping` for its UVs."""
    kind = parameters.choice("mapping", ("uv", "spherical", "cylindrical", "planar"), "uv")
    if kind == "spherical":
        angles = Coordinates(kind, _SPHERE_AXES @ _inverse(parameters, to_world))
        return Mapped(uv_transformed(pattern, _FROM_THE_POLE), angles)
    if kind == "cylindrical":
        return Mapped(pattern, _cylindrical(parameters, to_world))
    offset = parameters.number("udelta", 0.0), parameters.number("vdelta", 0.0)
    if kind == "planar":
        return Mapped(pattern, _planar(parameters, to_world, offset))
    scales = parameters.number("uscale", 1.0), parameters.number("vscale", 1.0)
    moved: Texture = uv_transformed(pattern, np.column_stack([np.diag(scales), offset]))
    return moved


def _cylindrical(parameters: Parameters, to_world: Matrix) -> Texture:
    to_texture = _CYLINDER_AXES @ _inverse(parameters, to_world)
    around: Texture = Coordinates("cylindrical", to_texture)
    if parameters.version < 4:  # Its height is that of the direction to the point.
        distance = Channel(Coordinates("spherical", to_texture), "b")
        around = multiply(around, power(distance, (0, -1, 0)))
    return around


def _planar(parameters: Parameters, to_world: Matrix, offset: tuple[float, float]) -> Texture:
    forms = identity()
    forms[:2, :3] = parameters.vector("v1", (1, 0, 0)), parameters.vector("v2", (0, 1, 0))
    forms[:2, 3] = offset
    to_texture = identity() if parameters.version < 4 else _inverse(parameters, to_world)
    return Coordinates("position", forms @ to_texture)


def _inverse(parameters: Parameters, to_world: Matrix) -> Matrix:
    try:
        return np.asarray(np.linalg.inv(to_world), np.float64)
    except np.linalg.LinAlgError:
        raise parameters.location.error("the texture's transform has no inverse") from None
