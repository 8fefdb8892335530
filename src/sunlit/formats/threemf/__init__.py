"""3MF, through the 3MF Consortium's own library."""

from sunlit.formats.threemf.reader import read_3mf

__all__ = ["read_3mf"]
