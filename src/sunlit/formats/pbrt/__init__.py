"""Scenes of pbrt-v4 and pbrt-v3."""

from sunlit.formats.pbrt.reader import read_pbrt

__all__ = ["read_pbrt"]
