"""Checks of Sunlit on other platforms and older libraries. See docs/platforms.md."""
