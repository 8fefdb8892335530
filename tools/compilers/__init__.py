"""Runs the device tests on several OpenCL compilers. See docs/testing.md."""
