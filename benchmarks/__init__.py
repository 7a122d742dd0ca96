"""Measurements beside peers. Run `python -m benchmarks --help`."""
