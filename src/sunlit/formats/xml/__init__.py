"""The XML scenes of nano-kazen, and of Nori, which it grew from."""

from sunlit.formats.xml.scene import read_xml

__all__ = ["read_xml"]
