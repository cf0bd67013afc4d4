"""Commands that rebuild what the repository ships from the data sets."""
