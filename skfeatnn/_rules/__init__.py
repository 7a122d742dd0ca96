"""Ordered rules distilled from a network."""
