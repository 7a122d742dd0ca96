"""Thin scikit-learn shells around the algorithms."""
