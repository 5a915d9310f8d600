"""Screening, the target, bins, samples and count tables, over the parts of any ``Table``."""
