"""Many inputs: their outputs' names, resuming, and Dask."""
