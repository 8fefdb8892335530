"""The kernel language and its compiler. Nothing here knows about rendering.

`frontend` reads annotated Python into the typed, structured `ir`. `llvm` prints that for N lanes
with masks, and `native` turns the result into a function that Python can call. `opencl` prints
the same IR as OpenCL C.
"""
