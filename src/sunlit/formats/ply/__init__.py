"""Stanford PLY meshes and point clouds, in ASCII and in both byte orders."""

from sunlit.formats.ply.reader import read_ply, read_ply_mesh, read_ply_values

__all__ = ["read_ply", "read_ply_mesh", "read_ply_values"]
