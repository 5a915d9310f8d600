"""Brings a saved selector back."""

from os import PathLike
from pathlib import Path
from typing import Any

from roughcut.deploy.json_values import Recipe
from roughcut.deploy.saved import read_saved
from roughcut.errors import InputError
from roughcut.methods.auto.selector import AutoSelector
from roughcut.methods.groups.selector import AttributeClustering
from roughcut.methods.information import InformationSelector
from roughcut.methods.intervals.selector import IntervalSelector
from roughcut.methods.metafeature.selector import MetafeatureSelector
from roughcut.methods.relevance.selector import RelevanceSelector
from roughcut.methods.rough.fuzzy import FuzzyRoughSelector
from roughcut.methods.rough.reduct import ReductSelector
from roughcut.methods.stand_ins.selector import StandInSelector


def load(path: str | PathLike[str]) -> Any:
    """Return the fitted selector that ``save`` wrote to a JSON file. No code in it is run.

    A wrapped selector of another library is only described in the file, so its
    ``StandInSelector`` can transform, but cannot be fitted again.

    Parameters
    ----------
    path : str or path
        A file saved by this or any earlier release.

    Returns
    -------
    Selector
        Ready to ``transform`` and ``explain``.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_iris
    >>> from roughcut import InformationSelector
    >>> selector = InformationSelector(n_features=1).fit(*load_iris(return_X_y=True))
    >>> with TemporaryDirectory() as folder:
    ...     selector.save(f"{folder}/iris.json")
    ...     load(f"{folder}/iris.json").selected_ == selector.selected_
    True
    """
    recipe, library, result = read_saved(Path(path))
    return _build(recipe)._restore(result, library)


def _build(recipe: Recipe) -> Any:
    """Return the unfitted estimator. Only roughcut's public estimators can be named."""
    known = (
        AttributeClustering,
        AutoSelector,
        FuzzyRoughSelector,
        InformationSelector,
        IntervalSelector,
        MetafeatureSelector,
        ReductSelector,
        RelevanceSelector,
        StandInSelector,
    )
    if (cls := next((x for x in known if x.__name__ == recipe.name), None)) is None:
        raise InputError(f"This roughcut has no selector {recipe.name!r}. Upgrade roughcut.")
    for name in recipe.parameters.keys() - cls().get_params(deep=False).keys():
        raise InputError(f"This roughcut's {recipe.name} lacks {name!r}. Upgrade roughcut.")
    nested = {x: _build(y) for x, y in recipe.parameters.items() if isinstance(y, Recipe)}
    return cls(**recipe.parameters | nested)
