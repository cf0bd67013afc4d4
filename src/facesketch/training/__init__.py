"""Training networks on a style's pairs: loops, losses and examples."""
