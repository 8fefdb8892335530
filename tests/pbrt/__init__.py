"""Tests of the reader of pbrt files, and their helpers."""
