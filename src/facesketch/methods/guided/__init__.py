"""The artist's own strokes on the network's likeness."""
