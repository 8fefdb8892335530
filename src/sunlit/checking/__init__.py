"""Testing a material against itself: its energy, its reciprocity and its sampling."""
