"""USD stages. Only a child process imports `pxr`; see `reader.py` for what runs where."""

from sunlit.formats.usd.reader import layers_of, read_usd

__all__ = ["layers_of", "read_usd"]
