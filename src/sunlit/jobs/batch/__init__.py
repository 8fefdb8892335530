"""Rendering many files, each in a process that can hang or crash without harm to the rest."""
