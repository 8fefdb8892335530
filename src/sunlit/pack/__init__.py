"""From a scene to the flat buffers that `kernels.buffers` lists."""
