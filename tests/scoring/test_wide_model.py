import numpy as np

from roughcut.kernels.workers import Workers
from roughcut.prepare.target import read_input
from roughcut.scoring.models import Learner


def test_of_very_many_columns_trees_get_those_informative_on_the_training_rows(monkeypatch):
    monkeypatch.setattr("roughcut.scoring.models._MOST_BOOSTED_COLUMNS", 2)
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 30)), np.arange(400) % 2
    X[:, 7] += y
    X[:, 21] *= 1 + 3 * y
    X[200:, 3] += 9 * y[200:]
    train = read_input(X, Workers(), y).take(np.arange(200))
    assert Learner(train).fit(range(30)).columns == [7, 21]
