"""Finds rules by sequential covering: certain ones as in LEM2, or a short, pruned list."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.methods.rules.conditions import Conditions, Premise
from roughcut.progress import advance

_ROUNDS = 3
# Costs are in misclassified rows. That of a condition is the first until errors can be counted.
_FIRST_COST, _COST_PER_NAT = 0.9, 0.24
# A rule costs this many conditions more, times the squared logarithm of its class's size.
_RULE_COST = 0.09
# Some rule must explain this share of the nats that name its conditions, as noise seldom does.
_LEAST_EVIDENCE = 0.7
# A condition's precision leans to the present one by so many rows.
_PRIOR_ROWS = 2
# Of conditions that do equally well, take the one that parts the classes best by itself.
_TIE_WEIGHT = 1e-3


class _Sides(NamedTuple):
    """The rows that a rule should cover, and those that it should not."""

    wanted: Integers
    unwanted: Integers


@dataclass(frozen=True)
class _Grower:
    """Makes one class's rules. One is worth its wanted rows, less errors, conditions and itself."""

    conditions: Conditions
    preference: Floats
    condition_cost: float
    rule_cost: float = 0.0
    error_cost: float = 1.0

    def narrow(self, premise: Premise, sides: _Sides) -> _Sides:
        return _Sides(*(self.conditions.meeting(premise, rows) for rows in sides))

    def worth(self, premise: Premise, sides: _Sides) -> float:
        return self._worth(len(premise), self.narrow(premise, sides))

    def _worth(self, length: int, covered: _Sides) -> float:
        costs = self.condition_cost * length + self.rule_cost
        return covered.wanted.size - self.error_cost * covered.unwanted.size - costs

    def grow(self, start: Premise, sides: _Sides) -> Premise:
        """Add conditions by information gain until no unwanted row can be shut out; then prune."""
        premise, covered = list(start), self.narrow(start, sides)
        worths = [-math.inf] * len(start)
        while True:
            worths.append(self._worth(len(premise), covered) if premise else -math.inf)
            n_wanted, n_unwanted = (rows.size for rows in covered)
            if self._worth(len(premise) + 1, _Sides(covered.wanted, covered.wanted[:0])) <= max(
                worths
            ):
                break
            wanted, unwanted = (self.conditions.count(rows) for rows in covered)
            dividing = (wanted > 0) & (unwanted < n_unwanted)
            if not dividing.any():
                break
            gains = _gains(wanted, unwanted, n_wanted, n_unwanted) + self.preference
            premise.append(int(np.where(dividing, gains, -np.inf).argmax()))
            covered = self.narrow(premise[-1:], covered)
        return self.prune(premise[: int(np.argmax(worths))], sides)

    def prune(self, premise: Premise, sides: _Sides) -> Premise:
        """Drop conditions one by one while the rule is worth no less."""
        while len(premise) > 1:
            best = max([*_shorter(premise), premise], key=lambda x: self.worth(x, sides))
            if best is premise:
                break
            premise = best
        return premise

    def revise(self, premise: Premise, sides: _Sides) -> Premise:
        """Return the best of a rule grown on, grown anew, and with one condition replaced."""
        starts = [premise, [], *filter(None, _shorter(premise))]
        grown = filter(None, (self.grow(start, sides) for start in starts))
        return max(grown, key=lambda x: self.worth(x, sides))


def _gains(wanted: Floats, unwanted: Floats, n_wanted: int, n_unwanted: int) -> Floats:
    """Add what each condition gains on the wanted rows that stay (FOIL) and on all (MODLEM).

    The first alone peels off a few rows at a time, and the second is content with mixed halves.
    """
    share = n_wanted / (n_wanted + n_unwanted)
    lift = (wanted / share + _PRIOR_ROWS) / (wanted + unwanted + _PRIOR_ROWS)
    left = _mixing(wanted, unwanted) + _mixing(n_wanted - wanted, n_unwanted - unwanted)
    before = _mixing(np.float32(n_wanted), np.float32(n_unwanted))
    return wanted * np.log(lift) + np.sign(lift - 1) * (before - left)


def _mixing(first: Any, second: Any) -> Floats:
    """Return the rows of two kinds times the entropy of their mix."""
    both = first + second + 2e-6
    return -first * np.log((first + 1e-6) / both) - second * np.log((second + 1e-6) / both)


def _shorter(premise: Premise) -> list[Premise]:
    return [premise[:place] + premise[place + 1 :] for place in range(len(premise))]


def _split(rows: Integers, classes: Integers, label: int) -> _Sides:
    own = classes[rows] == label
    return _Sides(rows[own], rows[~own])


def _preference(conditions: Conditions, classes: Integers, label: int) -> Floats:
    sides = _split(np.arange(classes.size), classes, label)
    own, others = (conditions.count(rows) / max(rows.size, 1) for rows in sides)
    return _TIE_WEIGHT * (own - others)


def _without(rows: Integers, some: Integers) -> Integers:
    """Remove ``some`` of the rising ``rows``."""
    return np.delete(rows, np.searchsorted(rows, some))


def certain_rules(conditions: Conditions, classes: Integers) -> list[Premise]:
    """Cover each class with least rules that admit no other, unless its rows are their equals.

    Rules of full confidence then cover the class's lower approximation, and all of them its upper.
    """
    premises: list[Premise] = []
    for label in np.unique(classes).tolist():
        preference = _preference(conditions, classes, label)
        grower = _Grower(conditions, preference, 1e-3, error_cost=classes.size)
        sides = _split(np.arange(classes.size), classes, label)
        while sides.wanted.size and (premise := grower.grow([], sides)):
            advance("Finding rules", len(premises))
            premises.append(premise)
            left = _without(sides.wanted, conditions.meeting(premise, sides.wanted))
            sides = sides._replace(wanted=left)
    return premises


def pruned_rules(conditions: Conditions, classes: Integers) -> list[Premise]:
    """Return a list in which the first rule met decides, rare classes first.

    Each round revises every rule in view of the others, and then adds those that pay.
    """
    sizes = np.bincount(classes)
    everyone: Integers = np.arange(classes.size)
    order = [label for label in np.argsort(sizes, kind="stable").tolist() if sizes[label]]
    rules: dict[int, list[Premise]] = {label: [] for label in order[:-1]}
    cost = _FIRST_COST
    for _ in range(_ROUNDS):
        left, n_errors = everyone, 0.0
        for label, premises in rules.items():
            advance("Finding rules", sum(map(len, rules.values())))
            own_cost = cost * _RULE_COST * math.log(sizes[label]) ** 2
            grower = _Grower(conditions, _preference(conditions, classes, label), cost, own_cost)
            n_others = np.count_nonzero(classes[left] != label)
            rules[label], left = _cover(grower, premises, left, classes, label)
            n_errors += n_others - np.count_nonzero(classes[left] != label)
        n_errors += left.size - np.bincount(classes[left]).max(initial=0)
        n_conditions = sum(len(premise) for premises in rules.values() for premise in premises)
        cost = _condition_cost(conditions.size, sizes, n_errors + n_conditions / 2)
    found = [(premise, label) for label, premises in rules.items() for premise in premises]
    if not any(_is_evident(conditions, classes, *rule) for rule in found):
        return []
    return [premise for premise, _ in found]


def _is_evident(conditions: Conditions, classes: Integers, premise: Premise, label: int) -> bool:
    sides = _split(np.arange(classes.size), classes, label)
    whole = np.array([rows.size for rows in sides])
    inside = np.array([conditions.meeting(premise, rows).size for rows in sides])
    nats = _mixing(*whole) - _mixing(*inside) - _mixing(*whole - inside)
    return bool(nats > _LEAST_EVIDENCE * len(premise) * math.log(conditions.size))


def _cover(
    grower: _Grower, earlier: list[Premise], left: Integers, classes: Integers, label: int
) -> tuple[list[Premise], Integers]:
    """Return a class's revised and new rules, and the rows that are then ``left``."""
    meeting, kept = grower.conditions.meeting, list[Premise]()
    n_later = np.zeros(classes.size, np.intp)
    for premise in earlier:
        n_later[meeting(premise, left)] += 1
    waiting = earlier[::-1]
    while True:
        if old := waiting.pop() if waiting else []:
            n_later[meeting(old, left)] -= 1
        sides = _split(left[n_later[left] == 0], classes, label)
        premise = grower.revise(old, sides) if old else grower.grow([], sides)
        if premise and grower.worth(premise, sides) > 0:
            kept.append(premise)
            left = _without(left, meeting(premise, left))
        elif not old:
            return kept, left


def _condition_cost(n_conditions: int, sizes: Integers, n_errors: float) -> float:
    """Weigh the nats that name a condition against those that name an error and its class.

    The noisier the table, the less an error counts, and the more rows a condition must earn.
    """
    # The surplus of a large class is right without any rule, and would hide the noise.
    n_contested = min(sizes.sum(), 2 * (sizes.sum() - sizes.max()))
    error_rate = min((n_errors + 1) / (n_contested + 2), 0.99)
    n_rivals = max(1 / np.square(sizes / sizes.sum()).sum() - 1, 1)
    nats = math.log1p((1 - error_rate) / error_rate * n_rivals)
    return _COST_PER_NAT * math.log(max(n_conditions, 2)) / nats
