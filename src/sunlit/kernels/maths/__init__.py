"""Vectors, transforms and elementary functions."""
