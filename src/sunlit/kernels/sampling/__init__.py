"""Sample points, and their mapping to other domains."""
