"""Optical flow: where the point that each pixel shows lies in the next frame."""
