"""Deciding whether a view needs photons and where to aim them, and making each round's map."""
