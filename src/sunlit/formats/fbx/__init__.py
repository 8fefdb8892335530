"""FBX 7, binary and ASCII.

Assimp makes the meshes and places them. Its Python binding leaves out embedded textures, units,
visibility and most of a material, and it skips what is damaged, so the rest is read here.
"""

from sunlit.formats.fbx.reader import read_fbx

__all__ = ["read_fbx"]
