"""Kernels that run on the host while a scene is packed."""
