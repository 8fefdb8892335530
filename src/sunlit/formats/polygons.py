"""The readers' share of `scene/polygons.py`."""

from sunlit.scene.polygons import MAX_CORNERS, Indices, Points, fans, triangulate

__all__ = ["MAX_CORNERS", "Indices", "Points", "fans", "triangulate"]
