"""Scoring columns against the class, and against chance."""
