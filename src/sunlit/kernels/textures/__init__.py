"""Texture graphs, which are data that one small interpreter runs."""
