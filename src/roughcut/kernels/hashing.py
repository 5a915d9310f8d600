"""Hashes of the content of rows."""

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.kernels.jit import inlined, kernel


@inlined
def _hash_cell(value: float, salt: np.uint64) -> np.uint64:
    """All missing values hash alike, and so do 0.0 and -0.0."""
    bits = np.float64(value + 0.0).view(np.uint64) if value == value else np.uint64(1)
    mixed = (bits ^ bits >> np.uint64(32) ^ salt) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(32)


@kernel
def hash_rows(values: Floats, salts: Array, hashes: Array) -> None:
    """Add a salted hash of ``values[column, row]`` to each row's. The sum ignores their order."""
    for column in range(values.shape[0]):
        row_values, salt = values[column], salts[column]
        for row in range(row_values.size):
            hashes[row] += _hash_cell(row_values[row], salt)


@kernel
def hash_sparse_rows(
    values: Floats, rows: Integers, starts: Integers, salts: Array, hashes: Array
) -> None:
    """Add what ``hash_rows`` would, for a CSC matrix."""
    all_zeros = np.uint64(0)
    for column in range(salts.size):
        zero = _hash_cell(0.0, salts[column])
        all_zeros += zero
        for entry in range(starts[column], starts[column + 1]):
            hashes[rows[entry]] += _hash_cell(values[entry], salts[column]) - zero
    for row in range(hashes.size):
        hashes[row] += all_zeros
