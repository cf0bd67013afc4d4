"""Finding the person in a sketch: descriptors, the store that keeps them, and search."""
