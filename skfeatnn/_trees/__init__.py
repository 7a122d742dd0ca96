"""Boosting oblivious trees on a binned table."""
