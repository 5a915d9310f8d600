"""The saved file, applying it to new rows, and rebuilding lost columns."""
