import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.cluster import contingency_matrix

from roughcut import InputError, purity


@pytest.mark.parametrize("n_labels", [1, 4, 300])
def test_purity_matches_the_contingency_table(n_labels):
    classes, clusters = np.random.default_rng(0).integers(n_labels, size=(2, 500))
    table = contingency_matrix(classes, clusters)
    assert purity(classes, clusters) == table.max(axis=0).sum() / 500
    assert purity(classes, clusters, average="clusters") == pytest.approx(
        np.mean(table.max(axis=0) / table.sum(axis=0))
    )


def test_labels_may_be_text_with_missing_values():
    assert purity(pd.Series(["a", None, None, "b"]), ["x", "x", "x", "y"]) == 0.75


@pytest.mark.parametrize(("classes", "clusters"), [([], []), ([1, 2], [1])])
def test_unmatched_labels_are_refused(classes, clusters):
    with pytest.raises(InputError, match="a class and a cluster for each"):
        purity(classes, clusters)
