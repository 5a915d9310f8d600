"""The split that says most about the other columns."""

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.kernels.bitsets import PANEL, count_overlaps
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.bit_sets import BitSets
from roughcut.measures.information import count_log_count
from roughcut.methods.divisive.blocks import ValueBlocks
from roughcut.methods.divisive.counts import code_indicators
from roughcut.methods.divisive.tree import BestSplit, Question
from roughcut.prepare.counting.coded import CodedTable

# Every question is counted against every value, so the search takes a bounded number of them.
_MOST_VALUES = 1024
_MOST_VALUES_OF_A_COLUMN = 128
_MANY_VALUES = 32
_AXES = 16
_CACHED_CELLS = 1 << 15
# An answer's own entropy counts just enough to prefer the more even of equal splits.
_OWN_SHARE = 1e-3


class InformativeSplitter:
    """SplitFinder the question with the largest ``rows x Σ I(answer; other column)``."""

    def __init__(self, coded: CodedTable) -> None:
        blocks = ValueBlocks(coded)
        columns = _searched_columns(coded, blocks)
        self._n_columns = columns.size
        self._questions: list[Question] = []
        # Both sides open with all rows, which gives each table its margins.
        answers, values = [np.ones(coded.n_rows, bool)], [np.ones(coded.n_rows, bool)]
        for column in columns.tolist():
            codes, sizes = coded.column(column).codes, blocks.sizes[blocks.own(column)]
            common = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_VALUES_OF_A_COLUMN])
            common = common[sizes[common] > 0]
            values += [codes == code for code in common.tolist()]
            if sizes[common].sum() < coded.n_rows:
                values.append(~np.isin(codes, common))
            questions = _questions_on(coded, column, common.tolist())
            self._questions += questions
            answers += [question.holds(codes) for question in questions]
        self._answers, self._values = _pack(answers), _pack(values)
        self._n_values = len(values)
        self._terms = count_log_count(np.arange(coded.n_rows + 1))

    @property
    def leaf_cost(self) -> int:
        """Count the cells that one best_split looks at."""
        return len(self._questions) * self._n_values

    def openings(self, most: int) -> list[Question]:
        """Return the best first question of each of the best few columns."""
        gains = self._gains(self._answers[0, :, 0], self._answers[0, :, 0])
        best: dict[int, Question] = {}
        for slot in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)].tolist():
            best.setdefault(self._questions[slot].column, self._questions[slot])
        return list(best.values())[:most]

    def best_split(self, members: Flags, ruled: Flags) -> BestSplit | None:
        """Return the best question for a cluster that also divides the rows of its rule."""
        gains = self._gains(*_pack([members, ruled])[0].T[:2])
        best = gains.argmax()
        return BestSplit((gains[best],), self._questions[best]) if gains.any() else None

    def separating(self, one: Flags, other: Flags) -> tuple[Question, bool]:
        """Return the question that best parts two sets of rows, and the answer of the first."""
        first, second = (self._count_yes(rows) for rows in _pack([one, other])[0].T[:2])
        lead = (first - second)[: len(self._questions) + 1]
        answer, slot = divmod(int(np.argmax([lead[0] - lead[1:], lead[1:]])), lead.size - 1)
        return self._questions[slot], bool(answer)

    def _count_yes(self, rows: Integers) -> Integers:
        shared = (self._answers & rows[:, None]).view(np.uint64)
        return np.bitwise_count(shared).sum(axis=1, dtype=np.int64).ravel()

    def _gains(self, members: Integers, ruled: Integers) -> Floats:
        """Return each question's gain in nats; 0 where it divides nothing."""
        counts = np.empty((len(self._answers) * PANEL, len(self._values) * PANEL), np.int64)
        count_overlaps(self._answers & members[:, None], self._values, counts)
        n_yes = np.array([counts[:, 0], self._count_yes(ruled)])
        dividing = np.flatnonzero(((n_yes > 0) & (n_yes < n_yes[:, :1])).all(axis=0)) - 1
        whole, terms, gains = counts[0], self._terms, np.zeros(len(self._questions))
        for part in spans(dividing.size, _CACHED_CELLS // whole.size):
            yes = counts[dividing[part] + 1]
            cells = terms.take(yes) + terms.take(whole - yes) - terms[whole]
            own = (self._n_columns - 1 + _OWN_SHARE) * cells[:, 0]
            gains[dividing[part]] = cells[:, 1:].sum(axis=1) - own
        return gains.round(7)  # so that the order settles a tie, and not the last bits


def _questions_on(coded: CodedTable, column: int, codes: list[int]) -> list[Question]:
    """Ask for each value, and for each threshold of an ordered column, with NaNs on either side."""
    bins = coded.bins
    missing_code = int(bins.n_bins[column])
    if len(codes) == 2 and bins.nominal[column] and coded.n_levels[column] == 2:
        return [Question(column, 0, 0)]
    questions = []
    if not bins.nominal[column]:
        questions += [Question(column, 0, code) for code in codes if code < missing_code - 1]
        if missing_code in codes:
            questions += [
                Question(column, code, missing_code - 1)
                for code in codes
                if 0 < code < missing_code
            ]
    single = bins.nominal[column] or (bins.exact[column] and missing_code > 2)
    return questions + [
        Question(column, code, code) for code in codes if single or code == missing_code
    ]


def _pack(masks: list[Flags]) -> Integers:
    outside = np.logical_not(masks).view(np.uint8)
    columns, n_levels = np.arange(len(masks)), np.full(len(masks), 2)
    return BitSets.pack(outside, columns, n_levels, outside.shape[1], Workers()).bits


def _searched_columns(coded: CodedTable, blocks: ValueBlocks) -> Integers:
    """Return the columns that vary or, if too many, those that weigh most on the main axes."""
    cost = np.minimum(blocks.n_blocks, _MOST_VALUES_OF_A_COLUMN)
    varying = np.flatnonzero(cost > 1)
    if cost[varying].sum() <= _MOST_VALUES:
        return varying
    weight = _weight_on_main_axes(coded, blocks)[varying]
    # Rare values pull the axes their way by chance, so their columns wait for the others.
    ranked = varying[np.lexsort((-weight, cost[varying] > _MANY_VALUES))]
    return np.sort(ranked[np.cumsum(cost[ranked]) <= _MOST_VALUES])


def _weight_on_main_axes(coded: CodedTable, blocks: ValueBlocks) -> Floats:
    """Estimate what each column shares with all others, by multiple correspondence analysis."""

    n_rows, scale = coded.n_rows, np.maximum(blocks.sizes, 1).astype(np.float32) ** -0.5
    members = code_indicators(coded, blocks.starts, scale)
    axes = np.random.default_rng(0).standard_normal((n_rows, _AXES), np.float32)
    for _ in range(3):
        axes = members @ (members.T @ (axes - axes.mean(axis=0)))
        axes, strength, _ = np.linalg.svd(axes - axes.mean(axis=0), full_matrices=False)
    explained = np.square(members.T @ axes) @ strength
    # Any column explains this much by chance for each value that it has.
    return blocks.by_column(explained) - (blocks.n_blocks - 1) * strength.sum() / n_rows
