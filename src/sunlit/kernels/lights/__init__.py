"""Choosing a light, and choosing a direction toward it."""
