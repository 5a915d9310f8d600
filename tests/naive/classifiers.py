"""Fuzzy-rough nearest neighbours from a dense matrix, and rules as a reader would apply them."""

import re

import numpy as np


def frnn(distances, y, weights):
    """Return queries x classes from queries x rows. ``weights(n)`` has those for n rows."""

    def nearness(rows):
        owa = np.array(weights(rows.sum()), float)
        return np.maximum(1 - np.sort(distances[:, rows])[:, : owa.size], 0) @ owa / owa.sum()

    return np.column_stack([(nearness(y == c) + 1 - nearness(y != c)) / 2 for c in np.unique(y)])


def meets(frame, text):
    """Evaluate conditions on a frame whose categories are the single letters of ``plan``."""
    text = re.sub(r"\{(.*?)\}", lambda found: str(found[1].split(", ")), text)
    text = re.sub(r"(plan !?=) (\w)", r"\1 '\2'", text).replace(" = ", " == ")
    text = re.sub(r"\d{4}-\d\d-\d\d", r"'\g<0>'", text)
    text = text.replace(" is missing", ".isna()").replace(" is not missing", ".notna()")
    return frame.eval(text, engine="python").to_numpy()
