"""The XML scenes of Mitsuba 3, and of its versions 0.5 and 0.6."""

from sunlit.formats.mitsuba.scene import read_mitsuba

__all__ = ["read_mitsuba"]
