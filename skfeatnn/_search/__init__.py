"""Searches over rows packed 64 to a word, where counting is AND and popcount."""
