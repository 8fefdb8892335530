"""Measurements of Sunlit, alone and beside other renderers. docs/performance.md has the results."""
