"""Paths from the lights, for the caustics that camera paths find too rarely, or never.

A photon starts at a smooth surface, goes on by sharp lobes, and lands where there are others.
Camera paths merge with the photons nearby (Georgiev et al. 2012).
"""
