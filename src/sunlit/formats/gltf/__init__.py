"""glTF 2.0, as JSON or in its binary container."""

from sunlit.formats.gltf.lights import LIGHT_UNITS
from sunlit.formats.gltf.reader import read_gltf

__all__ = ["LIGHT_UNITS", "read_gltf"]
