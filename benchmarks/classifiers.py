"""The rule and the fuzzy-rough classifier beside a tuned tree and fuzzy-rough-learn's FRNN.

Usage: python -m benchmarks.classifiers {rules,neighbours} --data DIR, or speed
"""

import copy

import numpy as np
from frlearn.classifiers import FRNN
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import roughcut
from benchmarks.common import (
    SPEED_HEADERS,
    as_numbers,
    classification_sets,
    planted_table,
    print_table,
    read_sample,
    run_part,
    speed_row,
    timed,
    with_mean,
)

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
MOST_ROWS = 3000
ALPHAS = np.geomspace(0.1, 1e-4, 19)


def held_out(method, X, y):
    """Return the mean accuracy in percent, and the mean of the method's other figures."""
    figures = []
    for train, test in FOLDS.split(X, y):
        predicted, *others = method(X.iloc[train], y[train], X.iloc[test])
        figures.append([100 * np.mean(predicted == y[test]), *others])
    return np.mean(figures, axis=0).tolist()


def one_hot(X, new):
    preparation = as_numbers(OneHotEncoder(handle_unknown="ignore"))
    return preparation.fit_transform(X), preparation.transform(new)


def pruned_trees(X, y):
    """Grow once and prune for each alpha; the public way would grow the tree each time."""
    whole = DecisionTreeClassifier(random_state=0).fit(X, y)
    trees = [copy.copy(whole).set_params(ccp_alpha=alpha) for alpha in ALPHAS]
    for tree in trees:
        tree._prune_tree()
    return trees


def tuned_tree(X, y, new):
    """Choose the pruning on inner folds. Of trees that tie, the smallest wins."""
    X, new = one_hot(X, new)
    hits = sum(
        np.array([np.sum(x.predict(X[test]) == y[test]) for x in pruned_trees(X[train], y[train])])
        for train, test in FOLDS.split(X, y)
    )
    tree = pruned_trees(X, y)[hits.argmax()]
    return tree.predict(new), tree.get_n_leaves()


def our_rules(X, y, new):
    model = roughcut.RuleClassifier().fit(X, y)
    lengths = [len(rule.conditions) for rule in model.rules_]
    return model.predict(new), len(lengths), np.mean(lengths[:-1] or 0)


def frnn(X, y, new):
    X, new = one_hot(X, new)
    model = FRNN()(X, y)
    return (model.classes[model(new).argmax(axis=1)],)


def our_neighbours(X, y, new):
    return (roughcut.FuzzyRoughClassifier().fit(X, y).predict(new),)


def rules(folder):
    def rows():
        for name in classification_sets(folder):
            X, y = read_sample(folder, name, MOST_ROWS)
            ours, tree = held_out(our_rules, X, y), held_out(tuned_tree, X, y)
            yield name, [*ours, *tree, ours[1] / tree[1]]

    headers = ("Data", "Accuracy", "Rules", "Conditions a rule", "Tree", "Leaves", "Rules a leaf")
    print_table(headers, with_mean(rows(), 2))


def neighbours(folder):
    def rows():
        for name in classification_sets(folder):
            X, y = read_sample(folder, name, MOST_ROWS)
            yield name, held_out(our_neighbours, X, y) + held_out(frnn, X, y)

    print_table(("Data", "`FuzzyRoughClassifier`", "FRNN"), with_mean(rows()))


def speed():
    X, y = planted_table(25_000, 30)
    X, y, new = X[:20_000], y[:20_000], X[20_000:]
    peer_seconds, scores = timed(lambda: FRNN()(X, y)(new), 1, warm=False)
    same = roughcut.FuzzyRoughClassifier.as_published()
    np.testing.assert_allclose(same.fit(X, y).memberships(new), scores, atol=1e-12)
    rows = []
    for form, model in (("same settings", same), ("defaults", roughcut.FuzzyRoughClassifier())):
        seconds, _ = timed(lambda model=model: model.fit(X, y).predict(new), 2)
        job = f"Fit 20,000 x 30 and predict 5,000 rows, {form}"
        rows.append(speed_row(job, "fuzzy-rough-learn", peer_seconds, seconds))
    print_table(SPEED_HEADERS, rows)


if __name__ == "__main__":
    run_part(__doc__, rules=rules, neighbours=neighbours, speed=speed)
