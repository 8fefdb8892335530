"""meshoptimizer's compressed streams, as glTF's KHR_meshopt_compression specifies them.

Where each value starts depends on all before it, so kernels unpack the bits. NumPy does the rest.
Errors name no place.
"""

from sunlit.formats.meshopt.filters import FILTERS
from sunlit.formats.meshopt.streams import MAX_BYTES, MODES

__all__ = ["FILTERS", "MAX_BYTES", "MODES"]
