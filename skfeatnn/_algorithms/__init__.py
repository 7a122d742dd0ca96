"""The methods themselves, over arrays. Each kernel sits beside its algorithm."""
