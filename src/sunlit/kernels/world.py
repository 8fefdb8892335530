"""All that the integrator reads of a scene. Each package declares its own records.

`pack` fills them in. Flags beside them say which kinds of thing a scene holds, so that the code for
the others is left out.
"""

from sunlit.compiler.language import resources
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.lights.records import Lights
from sunlit.kernels.materials.records import Materials
from sunlit.kernels.media.records import Media
from sunlit.kernels.textures.records import Textures


@resources
class World:
    geometry: Geometry
    textures: Textures
    materials: Materials
    lights: Lights
    media: Media
