"""Scripts that make the project's example assets and the manual's pictures."""
