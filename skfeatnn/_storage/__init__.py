"""The stored form of an estimator, and its migrations."""
