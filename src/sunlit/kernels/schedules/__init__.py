"""Entry points, which run the integrator's stages in the order that suits a device.

`batches` is for the CPU. OpenCL has two: `lanes` is a single kernel, and `waves` has one for each
stage. Both can be left off and taken up again, so that every launch is short.
"""
