"""FBX 7, binary and ASCII.

Assimp lays the normals, UVs and colours on the meshes, and places those. Its Python binding leaves
out embedded textures, units, visibility and most of a material, so the rest is read here.
"""

from sunlit.formats.fbx.reader import read_fbx

__all__ = ["read_fbx"]
