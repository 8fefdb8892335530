"""Users' textures and materials, from ordinary Python to the compiler's IR.

docs/shaders.md defines what they may say, and `sunlit.shading` holds what they may call.
"""

from sunlit.shaders.kinds import source_files, texture

__all__ = ["source_files", "texture"]
