"""Every column that is related to the target, at a false discovery rate."""
