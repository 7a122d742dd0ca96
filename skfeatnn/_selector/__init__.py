"""Scoring columns against the target, and against chance."""
