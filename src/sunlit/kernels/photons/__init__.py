"""Paths from the lights, for the light that camera paths find too rarely, or never.

A photon starts by a sharp lobe, or from a hot spot: a rough surface that a lamp close by makes very
bright, such as its shade. It goes on by sharp lobes, and lands where there are others.
Camera paths merge with the photons nearby (Georgiev et al. 2012).
"""
