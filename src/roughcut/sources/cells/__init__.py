"""Finds what text cells hold, such as numbers or dates, for files and frames alike."""
