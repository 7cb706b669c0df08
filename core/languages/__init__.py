"""The way from a source to its artifacts, for each language."""
