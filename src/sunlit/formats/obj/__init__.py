"""Wavefront OBJ, read a block of text at a time with NumPy, and its MTL materials."""

from sunlit.formats.obj.reader import read_obj, read_obj_parts, read_obj_scene

__all__ = ["read_obj", "read_obj_parts", "read_obj_scene"]
