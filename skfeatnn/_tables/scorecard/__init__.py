"""Additive models as short tables of points."""
