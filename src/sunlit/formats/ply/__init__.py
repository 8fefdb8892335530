"""Stanford PLY meshes and point clouds, in ASCII and in both byte orders."""

from sunlit.formats.ply.reader import read_ply

__all__ = ["read_ply"]
