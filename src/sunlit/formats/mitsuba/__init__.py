"""The XML scenes of Mitsuba 3, and of its versions 0.5 and 0.6."""

from sunlit.formats.mitsuba.scene import is_mitsuba, read_mitsuba

__all__ = ["is_mitsuba", "read_mitsuba"]
