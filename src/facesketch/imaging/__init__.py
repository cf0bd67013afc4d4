"""Pictures as arrays: their contract, reading, writing, geometry and scores."""
