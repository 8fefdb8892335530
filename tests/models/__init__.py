"""Tests of the readers of models, and their helpers."""
