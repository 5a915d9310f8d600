"""The selectors that the default is judged against. Each returns column positions, best first."""

import lightgbm
import mrmr
import numpy as np
import pandas as pd
from boruta import BorutaPy
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, lasso_path
from sklearn.preprocessing import StandardScaler
from sklearn.svm import l1_min_c

from benchmarks.praznik import run_praznik

DEEPEST = 10


def is_text(X):
    return np.array([not pd.api.types.is_numeric_dtype(dtype) for dtype in X.dtypes])


def as_numbers(X):
    """Give ordinal codes and medians to peers that take neither text nor missing values."""
    coded = X.copy()
    for name in X.columns[is_text(X)]:
        coded[name] = pd.factorize(X[name], sort=True)[0]
    coded = coded.astype(float)
    return coded.fillna(coded.median()).fillna(0).to_numpy()


def best_first(scores):
    return np.argsort(-scores, kind="stable")[:DEEPEST].tolist()


def forest(regression, **settings):
    model = RandomForestRegressor if regression else RandomForestClassifier
    return model(random_state=0, **settings)


def lightgbm_gain(X, y, regression):
    model = lightgbm.LGBMRegressor if regression else lightgbm.LGBMClassifier
    frame = X.astype(dict.fromkeys(X.columns[is_text(X)], "category"))
    frame.columns = [f"c{j}" for j in range(X.shape[1])]
    fitted = model(importance_type="gain", verbose=-1, n_jobs=1).fit(frame, y)
    return best_first(fitted.feature_importances_)


def forest_importance(X, y, regression):
    return best_first(forest(regression).fit(as_numbers(X), y).feature_importances_)


def mrmr_selection(X, y, regression):
    select = mrmr.mrmr_regression if regression else mrmr.mrmr_classif
    frame = pd.DataFrame(as_numbers(X))
    return select(frame, pd.Series(y), K=min(DEEPEST, X.shape[1]), n_jobs=1, show_progress=False)


def praznik(criterion):
    def select(X, y, regression):
        classes = pd.qcut(y, 5, labels=False, duplicates="drop") if regression else y
        call = f"{criterion}(X, Y, {min(DEEPEST, X.shape[1])}, threads = 1)$selection"
        return (run_praznik(call, as_numbers(X), classes, is_text(X))[1] - 1).astype(int).tolist()

    return select


def l1_path(X, y, regression):
    """Rank columns by when they enter an L1 model as its penalty falls."""
    scaled = StandardScaler().fit_transform(as_numbers(X))
    if regression:
        path = np.abs(lasso_path(scaled, (y - y.mean()) / y.std())[1].T)
    else:
        path = []
        for strength in l1_min_c(scaled, y, loss="log") * np.logspace(0.05, 3.5, 40):
            model = LogisticRegression(C=strength, l1_ratio=1, solver="liblinear", random_state=0)
            classes = np.unique(y)[1:] if y.max() == 1 else np.unique(y)
            path.append(sum(np.abs(model.fit(scaled, y == x).coef_[0]) for x in classes))
            if np.count_nonzero(path[-1]) >= min(DEEPEST, X.shape[1]):
                break
    entered = (j for sizes in path for j in best_first(sizes) if sizes[j] > 0)
    return list(dict.fromkeys(entered))[:DEEPEST]


def boruta(X, y, regression, n_jobs=1, max_iter=30):
    """Return the columns that Boruta confirms or leaves tentative, with its README's forest."""
    model = forest(regression, max_depth=5, n_jobs=n_jobs)
    selector = BorutaPy(model, n_estimators="auto", max_iter=max_iter, random_state=0)
    selector.fit(as_numbers(X), y)
    return np.flatnonzero(selector.support_ | selector.support_weak_).tolist()


RANKERS = {
    "LightGBM gain": lightgbm_gain,
    "Forest importance": forest_importance,
    "mrmr_selection": mrmr_selection,
    "praznik JMI": praznik("JMI"),
    "praznik CMIM": praznik("CMIM"),
    "L1 path": l1_path,
}
