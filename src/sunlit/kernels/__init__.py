"""The physics, in the kernel language. `integrator` is the place to start reading.

At a surface, `outgoing` points toward the viewer and `incoming` toward the light. Both are unit
vectors that lead away from the surface.
"""
