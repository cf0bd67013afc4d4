"""Finding faces and the people they belong to, in photos and in sketches."""
