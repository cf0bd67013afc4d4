"""Feed-forward networks: their architectures, how they draw and how they are trained."""
