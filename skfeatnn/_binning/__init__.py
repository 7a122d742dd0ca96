"""Cutting columns into bins, and counting in them."""
