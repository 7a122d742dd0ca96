"""What every estimator needs from scikit-learn: checks, tags and callbacks."""
