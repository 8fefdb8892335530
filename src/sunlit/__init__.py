"""Sunlit, a physically based path tracer.

>>> import sunlit
>>> sunlit.render(sunlit.load("scene.xml"), spp=64).save("out.png")
"""

# The names in `sunlit.api` are imported on first use. This file runs before the command can take
# over Ctrl-C, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sunlit.api import *  # noqa: F403
else:

    def _public_names():
        import sunlit.api as api

        globals().update({name: getattr(api, name) for name in api.__all__}, __all__=api.__all__)
        return globals()

    def __getattr__(name):
        if (name == "__all__" or not name.startswith("_")) and name in _public_names():
            return globals()[name]
        raise AttributeError(f"module 'sunlit' has no attribute {name!r}")

    def __dir__():
        return [*_public_names()]
