"""Descriptions of the parameters that many public names share, so that ``help()`` stands alone."""

import inspect
import re
from typing import Any

_SHARED = """
X : frame, array or sparse matrix
    The table, as it is: numbers, text, categories, dates and missing values.
y : array-like or column name, optional
    The target, or its name in ``X``. Rows without one are left out.
n_features : int, optional
    How many columns to keep. By default the method's own stopping rule decides.
min_features : int, default=0
    Keep at least so many, whatever the stopping rule says.
keep : name, position or list, optional
    Columns that are taken first, and count towards the size.
exclude : name, position or list, optional
    Columns that are never considered.
together : list of lists of columns, optional
    Sets that are kept or dropped as one and count as one, such as the dummies of a variable.
categorical : name, position or list, optional
    Columns whose numbers are only labels.
missing_values : scalar, list or dict, optional
    Codes that stand for a missing value: in all columns, or by column as in ``{"age": -999}``.
task : {"auto", "classification", "regression"}, default="auto"
    By default it is read from the target.
screen : bool, default=True
    Set identifiers, free text and copies aside, and settle ties by name instead of by position.
n_jobs : int, optional
    Threads; by default all cores that joblib and threadpoolctl allow. It changes no result.
random_state : int or numpy.random.Generator, default=0
    Seeds whatever is drawn. A generator is not advanced, so every run agrees.
sample_weight : array-like or column name, optional
    How much each row matters, not how often it was seen; 0 removes it.
groups : array-like or column name, optional
    Each row's patient, device or other subject. Rows of one group are held out together.
    By default dependent rows are looked for; ``False`` says that there are none.
time : array-like or column name, optional
    Each row's date or time. Later rows then score what earlier rows chose.
input_features : array-like of str, optional
    Names for the input columns. If those seen at fit had names, these must equal them.
"""
_ENTRIES = {x.split()[0]: x for x in re.findall(r"^\w+ : .*\n(?: +.*\n)+", _SHARED, re.MULTILINE)}
_HEADING = "\nParameters\n----------\n"
_NEXT_SECTION = re.compile(r"\n\w[\w ]*\n-{4,}\n|\Z")


def documented[Public](public: Public) -> Public:
    """Complete the Parameters of a function, or of a class and its public methods."""
    members = vars(public).items() if isinstance(public, type) else ()
    methods = [getattr(x, "__func__", x) for name, x in members if not name.startswith("_")]
    for each in (public, *filter(inspect.isfunction, methods)):
        _complete(each)
    return public


def _complete(public: Any) -> None:
    function = vars(public).get("__init__") if isinstance(public, type) else public
    if not function or not public.__doc__:
        return
    text = inspect.cleandoc(public.__doc__) + "\n"
    start = text.find(_HEADING) + len(_HEADING) if _HEADING in text else 0
    end = _NEXT_SECTION.search(text, start).start()  # type: ignore[union-attr]
    own = re.findall(r"^(\w[\w, ]*) : ", text[start:end], re.MULTILINE)
    described = set(", ".join(own).split(", "))
    code = inspect.unwrap(function).__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    added = "".join(_ENTRIES.get(name, "") for name in names if name not in described)
    if added:
        public.__doc__ = text[:end] + _HEADING * (not start) + added + text[end:]
