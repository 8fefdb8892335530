"""The XML scenes of nano-kazen, and of Nori, which it grew from."""

from sunlit.formats.nori.scene import read_nori

__all__ = ["read_nori"]
