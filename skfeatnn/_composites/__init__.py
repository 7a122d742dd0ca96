"""Classifiers for raw tables, built from the four estimators."""
