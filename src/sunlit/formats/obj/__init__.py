"""Wavefront OBJ geometry, read a block of text at a time with NumPy."""

from sunlit.formats.obj.reader import read_obj

__all__ = ["read_obj"]
