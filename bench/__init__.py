"""Speed, memory and quality against their targets. Each module but `harness` is a section with `run()`."""
