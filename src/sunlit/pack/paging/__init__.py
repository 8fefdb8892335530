"""Images that are read a page at a time, as rays need them. `kernels.textures.pages` reads those.

`conversion` makes the `catalogue` of a scene's pages. A pager keeps some of them in a pool: the
one in `waiting` for the CPU, and the one in `devices.replays` for other devices.
"""
