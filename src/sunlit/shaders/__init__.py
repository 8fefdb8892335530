"""Users' textures and materials, from ordinary Python to the compiler's IR.

docs/shaders.md defines what they may say, and `sunlit.shading` holds what they may call.
"""

from sunlit.shaders.kinds import material, source_files, texture

__all__ = ["material", "source_files", "texture"]
