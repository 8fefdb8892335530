"""Finding where rays hit, and what the surface is like there."""
