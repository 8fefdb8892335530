"""glTF 2.0, as JSON or in its binary container."""

from sunlit.formats.gltf.reader import read_gltf

__all__ = ["read_gltf"]
