"""What is predicted: losses, weights, cases and folds."""
