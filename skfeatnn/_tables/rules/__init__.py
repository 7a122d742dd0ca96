"""Ordered rules distilled from a scorecard or a network."""
