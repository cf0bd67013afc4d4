"""Reports: one self-contained page, with CSV, JSON and LaTeX beside it. They need the report extra."""
