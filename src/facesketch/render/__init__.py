"""From any method's tone to strokes, and from strokes to pixels and files."""
