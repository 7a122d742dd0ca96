"""Additive models on thermometer codes, whose penalties are set by the data."""
