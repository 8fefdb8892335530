"""COLLADA 1.4 and 1.5, through Assimp."""

from sunlit.formats.collada.reader import read_collada

__all__ = ["read_collada"]
