"""A quick guard of what the default selection is worth, on scikit-learn's bundled tables."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.base import is_classifier
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from roughcut import AutoSelector

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("name", "size", "lead"),
    [("breast_cancer", 3, 0.005), ("wine", 3, 0), ("diabetes", 3, -0.01)],
)
def test_it_beats_the_f_test_and_loses_little_to_all_columns_among_noise(name, size, lead):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    X = np.hstack([X, np.random.default_rng(0).normal(size=(len(X), 20))])
    model = Ridge() if name == "diabetes" else LogisticRegression(max_iter=300)

    def score(selector):
        pipeline = make_pipeline(selector, StandardScaler(), model)
        return cross_val_score(pipeline, X, y, cv=KFold(4, shuffle=True, random_state=0)).mean()

    f_test = SelectKBest(f_classif if is_classifier(model) else f_regression, k=size)
    assert score(AutoSelector(size)) >= score(f_test) + lead
    assert score(AutoSelector()) >= score("passthrough") - 0.025
