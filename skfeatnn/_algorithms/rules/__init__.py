"""Ordered rules that mimic a network."""
