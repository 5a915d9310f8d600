"""Frames, arrays, sparse matrices, streams and Dask, each as a ``Table``."""
