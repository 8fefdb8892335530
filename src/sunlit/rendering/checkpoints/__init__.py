"""Checkpoints: the file, its identity, and saving as a render goes."""
