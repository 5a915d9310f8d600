"""Classifies a row by the first if-then rule that it meets."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import check_choice
from roughcut.kernels.workers import Workers
from roughcut.methods.classifier import TableClassifier
from roughcut.methods.rules.conditions import Conditions, Premise
from roughcut.methods.rules.induction import certain_rules, pruned_rules
from roughcut.methods.wording import Wording, with_short_cuts
from roughcut.prepare.bins import MOST_BINS, Bins, fit_bins
from roughcut.prepare.counting.coded import CodedTable, encode
from roughcut.prepare.counting.counts import code_rows
from roughcut.results.classification import Rule
from roughcut.sources.frames import library_of, make_frame
from roughcut.sources.memory import conform

_PRUNED_BINS = 64


class RuleList(NamedTuple):
    """For each rule, the codes ``allowed`` by place in ``bins``, and its ``counts`` by class."""

    bins: Bins
    allowed: list[dict[int, Flags]]
    counts: Integers
    shares: Floats

    def first_met(self, codes: Integers) -> Integers:
        """Return the number of each row's rule."""
        numbers = np.full(codes.shape[1], -1)
        for number, allowed in enumerate(self.allowed):
            rows = np.flatnonzero(numbers < 0)
            for place, passing in allowed.items():
                rows = rows[passing[codes[place, rows]]]
            numbers[rows] = number
        return numbers


@documented
class RuleClassifier(TableClassifier):
    """Learn short if-then rules from a raw table; the first rule that a row meets decides.

    Each class is covered rule by rule, as in LEM2, with thresholds for numbers as in MODLEM. See
    ``docs/methods/classifiers.md``.

    Parameters
    ----------
    prune : bool, default=True
        Keep only the rules and conditions that correct enough rows. If false, every rule stands by
        itself, and those of confidence 1 cover the lower approximation of their class.
    n_bins : int, optional
        A number's thresholds are the cuts of so many bins of equal size: by default 64, or 1,024
        without pruning.

    Attributes
    ----------
    classes_ : ndarray
    rules_ : list of Rule
        In order, each with its ``conditions``, ``label``, ``support`` and ``confidence``. The last
        has no conditions.
    columns_ : list
        The columns that the rules use. A frame needs only these to predict.

    Examples
    --------
    >>> X = [["red", 3], ["red", 8], ["red", 9], ["blue", 4], ["blue", 9]] * 5
    >>> print(*RuleClassifier().fit(X, ["no", "yes", "yes", "no", "no"] * 5).rules_, sep="\\n")
    if x0 = red and x1 >= 6 then yes (support 10, confidence 1.00)
    otherwise no (support 15, confidence 1.00)
    """

    def __init__(
        self,
        *,
        prune: bool = True,
        n_bins: int | None = None,
        screen: bool = True,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.prune = prune
        self.n_bins = n_bins
        self.screen = screen
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, **options: Any) -> Self:
        """Return the certain and the possible rules, without pruning or screening.

        Parameters
        ----------
        **options
            Any other parameter of the class.

        Returns
        -------
        RuleClassifier
            Not yet fitted.
        """
        return cls(prune=False, screen=False).set_params(**options)

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules. ``y`` is the target, or its name in ``X``.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_choice("prune", self.prune, (True, False))
        usual = _PRUNED_BINS if self.prune else MOST_BINS
        with Workers(self.n_jobs) as workers:
            table = self._read_classified(X, y, workers)
            n_bins = usual if self.n_bins is None else self.n_bins
            bins = fit_bins(table, self._usable_columns(table), "frequency", n_bins)
            self._model = self._learn(code_rows(table, with_short_cuts(bins, table.schema)))
        self._use(self._model.bins.columns)
        return self

    @property
    def rules_(self) -> list[Rule]:
        """Return the rules, worded now, so that a pickle holds no rare label in their text."""
        model = self._fitted("_model")
        # New numbers fall between the old, so only a column of two values is worded with "=".
        bins = replace(model.bins, exact=model.bins.exact & (model.bins.n_bins <= 2))
        wording, rules = Wording(self._schema, bins), []
        for allowed, counts, shares in zip(*model[1:], strict=True):
            winner, support = shares[self._class_order].argmax(), int(counts.sum())
            conditions = tuple(wording.condition(*each) for each in allowed.items())
            confidence = float(counts[self._class_order][winner] / support) if support else np.nan
            rules.append(Rule(conditions, self.classes_.tolist()[winner], support, confidence))
        return rules

    def explain(self, X: Any) -> Any:
        """Return a frame that names the rule behind each row's prediction.

        It has the ``row``'s position, its ``class`` as text, the ``rule``'s position in
        ``rules_``, and that rule's ``conditions``, ``support`` and ``confidence``.

        Returns
        -------
        frame
            One row for each row of ``X``.
        """
        rules = self.rules_
        with Workers(self.n_jobs) as workers:
            numbers = self._first_met(X, workers).tolist()
        facts = [(str(x.label), j, x.premise, x.support, x.confidence) for j, x in enumerate(rules)]
        types = {"class": str, "rule": int, "conditions": str, "support": int, "confidence": float}
        columns = {name: [facts[x][j] for x in numbers] for j, name in enumerate(types)}
        columns = {"row": list(range(len(numbers)))} | columns
        return make_frame(columns, library_of(X), {"row": int} | types)

    def _shares(self, X: Any, workers: Workers) -> Floats:
        return self._model.shares[self._first_met(X, workers)]

    def _first_met(self, X: Any, workers: Workers) -> Integers:
        bins, owner = self._model.bins, type(self).__name__
        table = conform(X, self._schema, bins.columns.tolist(), workers, owner, mark_unseen=True)
        return self._model.first_met(encode(table, bins))

    def _learn(self, coded: CodedTable) -> RuleList:
        conditions, classes = Conditions(coded), coded.classes.codes
        everyone = np.arange(coded.n_rows)

        def by_class(premise: Premise, rows: Integers) -> Integers:
            met = conditions.meeting(premise, rows)
            return np.bincount(classes[met], minlength=coded.classes.size)

        def certainty(premise: Premise) -> tuple[float, int]:
            counts = by_class(premise, everyone)
            return float(counts.max() / counts.sum()), int(counts.sum())

        if self.prune:
            premises = pruned_rules(conditions, classes)
        else:
            premises = sorted(certain_rules(conditions, classes), key=certainty, reverse=True)
        left, allowed, tallies = everyone, [], []
        for premise in [*premises, []]:
            met = conditions.meeting(premise, left)
            if met.size or not premise:
                allowed.append(conditions.allowed(premise))
                tallies.append(by_class(premise, left if self.prune or not premise else everyone))
                left = np.setdiff1d(left, met, assume_unique=True)
        counts = np.array(tallies)
        shares = (counts + coded.class_sizes / coded.n_rows) / (counts.sum(axis=1)[:, None] + 1)
        used = sorted({place for own in allowed for place in own})
        allowed = [{used.index(place): x for place, x in own.items()} for own in allowed]
        return RuleList(coded.bins.subset(np.array(used, np.intp)), allowed, counts, shares)
