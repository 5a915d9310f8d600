"""The sets of columns that tell rows apart, and the least sets that meet them all.

A set of up to 63 columns is the bits of one word. Both kernels return the steps that are left of
a budget, and give up when it is spent.
"""

import numpy as np

from roughcut.arrays import Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import popcount

MOST_COLUMNS = 63


@kernel
def collect_clauses(
    codes: Integers, first: int, rivals: Integers, clauses: Integers, n_clauses: int, steps: int
) -> tuple[int, int]:
    """Add the columns on which row ``first + i`` differs from each row in the span ``rivals[i]``.

    A clause that contains another is dropped. Returns their number, and the steps left.
    """
    differences = np.empty(codes.shape[1], np.int64)
    for place in range(len(rivals)):
        start, stop = rivals[place]
        found = differences[: stop - start]
        found.fill(0)
        for column in range(len(codes)):
            own, others, bit = codes[column, first + place], codes[column, start:stop], 1 << column
            for other in range(found.size):
                found[other] |= bit if others[other] != own else 0
        for clause in found:
            slot = 0
            while slot < n_clauses and clauses[slot] & ~clause:
                slot += 1
            steps -= slot
            if slot < n_clauses:  # clauses that absorb many drift to the front
                clauses[slot], clauses[slot // 2] = clauses[slot // 2], clauses[slot]
            else:
                n_kept = 0
                for slot in range(n_clauses):
                    clauses[n_kept] = clauses[slot]
                    n_kept += (clause & ~clauses[slot]) != 0
                clauses[n_kept], n_clauses, steps = clause, n_kept + 1, steps - n_clauses
            if steps < 0 or n_clauses == clauses.size:
                return n_clauses, -1
    return n_clauses, steps


@kernel
def least_hitting_sets(clauses: Integers, found: Integers, steps: int) -> tuple[int, int]:
    """Write each least set that meets every clause, until ``found`` is full.

    The search branches on the shortest clause not yet met, and turns back once a chosen column
    is the only one in no clause (MMCS: Murakami and Uno). Returns the count, and the steps left.
    """
    waiting, n_found = [(0, -1)], 0
    while waiting and n_found < found.size and steps >= 0:
        chosen, allowed = waiting.pop()
        needed, branches, fewest = 0, 0, MOST_COLUMNS + 1
        for clause in clauses:
            met = clause & chosen
            needed |= 0 if met & (met - 1) else met
        steps -= clauses.size // 2 + 16
        if needed != chosen:
            continue
        for clause in clauses:
            if not clause & chosen and popcount(clause & allowed) < fewest:
                branches, fewest = clause & allowed, popcount(clause & allowed)
        steps -= clauses.size
        if fewest > MOST_COLUMNS:
            found[n_found] = chosen
            n_found += 1
        while branches:
            column = branches & -branches
            branches, allowed = branches ^ column, allowed & ~column
            waiting.append((chosen | column, allowed))
    return n_found, steps
