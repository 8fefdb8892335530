"""Shapes that glow."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.image_files import mean_color, read_light_image
from sunlit.formats.pbrt.lights import read_scale, read_target
from sunlit.formats.pbrt.parameters import Parameters, unsupported
from sunlit.formats.texture_arithmetic import multiply
from sunlit.scene import spectra
from sunlit.scene.lights import AreaLight
from sunlit.scene.shapes import Mesh
from sunlit.scene.textures import VertexColor

_SAME_AREA = 1e-4


class Glow(NamedTuple):
    """With `is_spread`, its radiance is that of a piece whose area is 1."""

    light: AreaLight
    is_spread: bool

    def on(self, mesh: Mesh, triangles_in_piece: int) -> Mesh:
        """pbrt makes a light of each triangle, patch or quadric, and gives each the whole power."""
        if not self.is_spread:
            return replace(mesh, light=self.light)
        a, b, c = (mesh.positions @ mesh.to_world[:3, :3].T)[mesh.triangles.T]
        halves = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        areas = halves.reshape(-1, triangles_in_piece).sum(axis=1)
        largest = float(areas.max())
        if not largest > 0:
            return mesh
        radiance = multiply(self.light.radiance, 1 / largest)
        if areas.min() < largest * (1 - _SAME_AREA):
            factors = np.divide(largest, areas, out=np.zeros_like(areas), where=areas > 0)
            mesh = mesh.with_face_colors(
                np.outer(np.repeat(factors, triangles_in_piece), np.ones(3))
            )
            radiance = multiply(radiance, VertexColor())
        return replace(mesh, light=replace(self.light, radiance=radiance))


def read_glow(kind: str, parameters: Parameters, gain: NDArray[np.float64]) -> Glow:
    if kind != "diffuse" and (kind != "area" or parameters.version > 3):
        raise unsupported(parameters.location, "area light", kind, ["diffuse"])
    is_two_sided = parameters.boolean("twosided", False)
    scale = gain * read_scale(parameters)
    file = read_light_image(parameters) if parameters.version > 3 else None
    if file and "L" in parameters:
        raise parameters.error("L", 'cannot be given with "filename"')
    if power := read_target(parameters, "power"):
        mean = spectra.luminance(mean_color(parameters, file.image)) if file else 1
        scale = scale * power / (math.pi * (1 + is_two_sided) * (mean or 1))
    pattern = file.image if file else parameters.emission("L")
    return Glow(AreaLight(multiply(pattern, scale.tolist()), two_sided=is_two_sided), bool(power))
