"""Feed-forward networks: kernels, training and pruning."""
