"""The device "auto": the CPU, until a GPU has shown that it is right and that it is quicker."""
