"""Sets aside columns that cannot carry signal: constants, identifiers, free text and copies."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Array, Floats, Integers, repeated_values
from roughcut.kernels.workers import spans
from roughcut.prepare.distinct import count_distinct, count_whole_values
from roughcut.prepare.reservoir import fill_reservoir
from roughcut.table.schema import MOST_LABELS, Kind, Schema
from roughcut.table.table import Table, canonical, digest, only_part

_PROBE_ROWS, _PROBE_COLUMNS = 128, 1024
_LEAST_TEXT_WORDS = 4
_LEAST_IDENTIFIER_ROWS = 10
# Names end in what they hold: customer_key is a key, and key_account_revenue is not.
_KEY_NAME = re.compile(r"(?i:(^|[^a-z])(id|uuid|guid|key)[^a-z]*$|^id[^a-z])|[a-z](Id|ID)$")
_COUNTER_NAME = re.compile(r"(?i)(^|[^a-z])(row|index|idx|no|nr|num|number|unnamed)($|[^a-z])|^$")
_RANK_NAME = re.compile(r"(?i)rank|year")
_YEARS = 1500, 2200


class SetAside(NamedTuple):
    """Why a column takes no part. ``twin`` is the column that a duplicate repeats."""

    reason: str
    note: str
    twin: int | None = None


EXCLUDED = SetAside("excluded", "It was excluded on request.")


def find_constants(table: Table, columns: Integers) -> dict[int, SetAside]:
    """Find the columns with one value, or none."""
    profile = table.profile
    return {
        column: SetAside(
            "constant",
            "Every row is a missing value."
            if profile.missing[column]
            else "Every row has the same value.",
        )
        for column in columns[profile.constant[columns]].tolist()
    }


def screen(
    table: Table,
    columns: Integers,
    required: Collection[int] = (),
    seed: int = 0,
    n_rows: Callable[[int], int] = lambda _: 0,
) -> dict[int, SetAside]:
    """Screen ``columns``. Of a set of copies a required one stays, else the first in order.

    ``seed``, and ``n_rows`` for so many usable columns, are those of the sample that will be drawn
    next. They change no result.
    """
    crowded = table.crowded.intersection(columns.tolist()).difference(required)
    aside = {column: _crowded(table.schema, column) for column in crowded}
    columns = columns[~np.isin(columns, list(aside))]
    if 1 < table.head.n_rows < table.n_rows:
        # The pass for the profile also draws the sample. A wrong guess costs one more pass.
        likely = columns[~np.isin(columns, list(screen(table.head, columns, required)))]
        fill_reservoir(table, likely, seed, 0, n_rows(likely.size))
    optional = columns[~np.isin(columns, list(required))]
    aside |= find_constants(table, optional)
    aside |= _find_identifiers(table, optional[~np.isin(optional, list(aside))])
    aside |= _find_copies(table, columns[~np.isin(columns, list(aside))], required)
    return aside


def _find_identifiers(table: Table, columns: Integers) -> Iterator[tuple[int, SetAside]]:
    schema, profile = table.schema, table.profile
    present = table.n_rows - profile.missing
    # Codes are whole numbers too, so a narrow range rules a column out without a look at it.
    possible = (present >= max(_LEAST_IDENTIFIER_ROWS, table.n_rows / 2)) & (
        profile.high >= profile.low + (present / 2 - 1)
    )
    possible &= (profile.low == np.round(profile.low)) & (profile.high == np.round(profile.high))
    possible &= schema.of_kind(Kind.NUMBER, Kind.CATEGORY)
    suspects = columns[possible[columns]]
    counts, n_checked = count_whole_values(table, suspects)
    for column, distinct in zip(suspects.tolist(), counts.tolist(), strict=True):
        span = float(profile.high[column]) - float(profile.low[column]) + 1
        rows = int(present[column])
        share = f"{'about ' * (distinct > n_checked)}{distinct:,} different values in {rows:,} rows"
        if column in schema.labels:
            words = _mean_words(schema, column)
            if words >= _LEAST_TEXT_WORDS and distinct >= rows / 2:
                yield column, SetAside("free_text", f"Text of about {words:.0f} words, {share}.")
            elif distinct >= 0.95 * rows:
                yield column, SetAside("identifier", f"It names rows: {share}.")
        elif distinct >= 0.9 * rows and is_named_like_key(schema.names[column]):
            yield column, SetAside("identifier", f"It is named like a key, with {share}.")
        elif (
            distinct == rows
            and _too_dense(rows, span, min(rows, n_checked))
            and _counts_rows(table, column)
        ):
            yield column, SetAside("identifier", f"It numbers the rows: {share}, closely packed.")


def is_named_like_key(name: Hashable) -> bool:
    """Tell whether a column's name says that it identifies something."""
    return bool(_KEY_NAME.search(str(name)))


def _counts_rows(table: Table, column: int) -> bool:
    """Tell a row number from a rank or a year, whose values are just as closely packed."""
    name, low, high = str(table.schema.names[column]), table.profile.low, table.profile.high
    if _RANK_NAME.search(name) or _YEARS[0] <= low[column] <= high[column] <= _YEARS[1]:
        return False
    steps = np.diff(table.head.values([column])[0])
    # A table that was cut up and sorted by class still counts upwards most of the time.
    runs_on = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9 if steps.size else True
    return bool(runs_on or _COUNTER_NAME.search(name))


def _crowded(schema: Schema, column: int) -> SetAside:
    reason = "free_text" if _mean_words(schema, column) >= _LEAST_TEXT_WORDS else "identifier"
    return SetAside(reason, f"It has more than {MOST_LABELS:,} categories, too many to stream.")


def _mean_words(schema: Schema, column: int) -> float:
    labels = schema.labels[column]
    return float(np.mean([len(str(x).split()) for x in labels[:: len(labels) // 200 + 1]]))


def _too_dense(rows: int, span: float, n_checked: int) -> bool:
    """Tell whether measurements in this span would all but surely have repeated a checked value."""
    expected_repeats = n_checked * (rows - 1) / (2 * span)
    return bool(span == rows or expected_repeats > 12)


def _find_copies(table: Table, columns: Integers, required: Collection[int]) -> dict[int, SetAside]:
    schema = table.schema
    nominal = schema.nominal
    copies: dict[int, SetAside] = {}

    def preference(column: int) -> tuple[bool, int]:
        # A few categories say more than their code numbers; a number, more than its spellings.
        few = len(schema.labels.get(column, ())) <= 32
        return column not in required, (0 if few else 2) if nominal[column] else 1

    def set_aside(groups: list[list[int]], note: str) -> None:
        for group in groups:
            twin, *others = sorted(group, key=preference)
            for column in others:
                if column not in required:
                    same = column in schema.labels and schema.labels[column] == schema.labels.get(
                        twin
                    )
                    wording = "It repeats {!r}." if same else note
                    copies[column] = SetAside("duplicate", wording.format(schema.names[twin]), twin)

    # Any two columns whose values all differ would be recodings of each other.
    recoded = nominal.copy()
    recoded[[j for j, labels in schema.labels.items() if len(labels) > 0.9 * table.n_rows > 9]] = (
        False
    )
    if recoded[columns].any():
        recodings = _equal_groups(table, columns, _first_rows, lambda group: recoded[group].any())
        if not only_part(table):
            recodings = _recoded_throughout(table, recodings)
            recodings = [group for group in recodings if recoded[group].any()]
        set_aside(recodings, "It is a one-to-one recoding of {!r}.")
    ordered = columns[~nominal[columns] & ~np.isin(columns, list(copies))]
    set_aside(_equal_groups(table, ordered, None, lambda _: True), "It repeats {!r}.")
    return copies


def _equal_groups(
    table: Table,
    columns: Integers,
    form: Callable[[Floats], Array] | None,
    wanted: Callable[[list[int]], object],
) -> list[list[int]]:
    """Group columns of equal ``form``: first on a few rows, then the survivors on all."""

    def group(members: Integers, digests: Sequence[Hashable]) -> list[list[int]]:
        alike, counts = defaultdict(list), Counter(digests)
        for column, key in zip(members.tolist(), digests, strict=True):
            if counts[key] > 1:  # a list for each of many columns keeps the collector busy
                alike[key].append(column)
        return [found for found in alike.values() if wanted(found)]

    some, suspects = table.head, columns
    if some.n_rows and columns.size:
        # A second look costs a large table a pass, so its first is longer.
        n_probed = _PROBE_ROWS if some is table else _PROBE_ROWS * 16
        probe = np.unique(np.linspace(0, some.n_rows - 1, n_probed).astype(np.intp))
        pieces = (some.values(columns[x], probe) for x in spans(columns.size, _PROBE_COLUMNS))
        hashes = np.concatenate([_quick_hashes((form or canonical)(values)) for values in pieces])
        shared = np.isin(hashes, repeated_values(hashes))
        groups = group(columns[shared], hashes[shared].tolist())
        suspects = np.array([column for found in groups for column in found], np.intp)
    if not suspects.size:
        return []
    return group(suspects, table.fold(methodcaller("digests", suspects, form), _chain, suspects))


def _quick_hashes(rows: Array) -> Integers:
    """Hash each row of 64-bit values. A collision only costs a closer look."""
    bits = rows.view(np.int64)
    salts = np.cumprod(np.full(bits.shape[1], 0x5851F42D4C957F2D))
    return (bits ^ bits >> 32) @ salts


def _chain(first: list[bytes], second: list[bytes]) -> list[bytes]:
    return [digest(x + y) for x, y in zip(first, second, strict=True)]


def _recoded_throughout(table: Table, groups: list[list[int]]) -> list[list[int]]:
    """Split groups that are recodings within each part by whether they are so across the parts."""
    confirmed = []
    while groups:
        asked = [
            part for first, *rest in groups for x in [first, *rest] for part in ([x], [first, x])
        ]
        counts = iter(count_distinct(table, [list(dict.fromkeys(part)) for part in asked]))
        remaining = []
        for group in groups:
            sizes = {column: (next(counts), next(counts)) for column in group}
            same = [column for column in group if sizes[column] == sizes[group[0]]]
            confirmed.append(same)
            remaining.append([column for column in group if column not in same])
        groups = [group for group in remaining if len(group) > 1]
    return [group for group in confirmed if len(group) > 1]


def _first_rows(values: Floats) -> Integers:
    """Replace each value by the first row that holds it, which any recoding leaves alone."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    opens = np.ones(values.shape, bool)
    opens[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
    runs = np.cumsum(opens).reshape(values.shape) - 1
    first = np.empty_like(order)
    earliest = np.minimum.reduceat(order.ravel(), np.flatnonzero(opens))
    np.put_along_axis(first, order, earliest[runs], axis=1)
    return first


def usable_columns(
    table: Table,
    order: Integers,
    *,
    screening: bool,
    required: Collection[int] = (),
    seed: int = 0,
    n_rows: Callable[[int], int] = lambda _: 0,
) -> tuple[Integers, dict[int, SetAside]]:
    """Return what is left of ``order`` and what was set aside; without screening, constants."""
    if screening:
        aside = screen(table, order, required, seed, n_rows)
    else:
        aside = find_constants(table, order[~np.isin(order, list(required))])
    return order[~np.isin(order, list(aside))], aside
