import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from roughcut import (
    DivisiveClustering,
    InputError,
    RoughcutWarning,
    clustering_attribute,
    intra_class_similarity,
    pairwise,
)
from tests.naive import clustering as naive
from tests.paths import EXAMPLES

METHODS = ["tr", "mmr", "mda", "mamd"]


def example(name):
    return pd.read_csv(EXAMPLES / f"{name}.csv").drop(columns="Animal", errors="ignore")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "rough", "mamd"),
    [
        ("credit", ("CCI", 0.682142857143), ("CCI", 0.682142857143)),
        ("animal", ("Hair", 0.587037037037), ("Teeth", 0.783950617284)),
        ("parmar", ("Var1", 0.537037037037), ("Var2", 0.555555555556)),
        ("enrollment", ("Experience", 0.638095238095), ("Experience", 0.638095238095)),
    ],
)
def test_the_papers_tables_give_their_choices_scores_and_similarities(name, rough, mamd, method):
    column, similarity = mamd if method == "mamd" else rough
    scores = example("clustering-attribute-scores").query("data == @name").set_index("column")
    found = clustering_attribute(example(name), method)
    assert found.column == column
    assert found.scores == pytest.approx(
        {name: float(Fraction(score)) for name, score in scores[method].items()}, abs=1e-11
    )
    assert intra_class_similarity(example(name), column) == pytest.approx(similarity, abs=1e-11)


def test_credit_gives_its_table_of_distances():
    expected = [1.840637195657, 1.089659695224, 1.367731600337, 1.840637195657, 1.721928094887]
    expected += [1.678071905113, 1.901955000865, 1.249022499567, 1.721928094887, 1.350977500433]
    distances = pairwise(example("credit"), "mantaras")[np.triu_indices(5, 1)]
    assert distances == pytest.approx(expected, abs=1e-11)


def test_the_normalised_distance_gives_the_printed_choice_on_enrollment_but_not_on_credit():
    names = ["enrollment", "animal", "parmar", "credit"]
    chosen = [clustering_attribute(example(name), normalize=True).column for name in names]
    assert chosen == ["Degree", "Teeth", "Var2", "LIP"]
    assert intra_class_similarity(example("enrollment"), "Degree") == pytest.approx(0.769841269841)


def test_a_block_of_one_row_is_skipped_or_counts_as_asked():
    found = [intra_class_similarity(example("parmar"), "Var2", lone_rows=x) for x in (0, 1)]
    assert found == pytest.approx([0.416666666667, 0.666666666667])
    assert math.isnan(intra_class_similarity([["a", 1], ["b", 1]], 0))


@pytest.mark.parametrize(
    ("name", "mmr", "mamd"),
    [
        ("credit", "1 3 6 8 9|2 5 10|4 7", "1 3 6 8 9|2 5 10|4 7"),
        ("animal", "1 2 3 4|5 6 7 8|9", "1 2 9|3 4|5 6 7 8"),
        ("parmar", "1 6 9|2 4 10|3 5 7 8", "1 4|2 6 9 10|3 5 7 8"),
        ("enrollment", "1 2|3 4 5 6|7 8", "1 2|3 4 5 6|7 8"),
    ],
)
def test_the_published_procedure_gives_the_worked_clusters(name, mmr, mamd):
    for method, expected in (("mmr", mmr), ("mamd", mamd)):
        model = DivisiveClustering.as_published(method, n_clusters=3).fit(example(name))
        clusters = sorted((np.flatnonzero(model.labels_ == x) + 1).tolist() for x in range(3))
        assert "|".join(" ".join(map(str, rows)) for rows in clusters) == expected
        assert model.n_moved_ == 0
        np.testing.assert_array_equal(model.predict(example(name)), model.labels_)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n_rows", "levels"), [(12, [2, 3, 5, 8]), (130, [2, 20, 200, 400])])
def test_scores_and_similarity_match_their_definitions(method, n_rows, levels):
    codes = np.random.default_rng(n_rows).integers(levels, size=(n_rows, 4))
    table = codes.T.tolist()
    frame = pd.DataFrame("v" + codes.astype(str)).mask(codes == 1)
    scores = list(clustering_attribute(frame, method).scores.values())
    assert scores == pytest.approx([naive.score(table, j, method) for j in range(4)])
    column = METHODS.index(method)
    assert intra_class_similarity(frame, column) == pytest.approx(naive.similarity(table, column))


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_is_neither_candidate_nor_partner(method, in_library):
    credit = example("credit")
    found = clustering_attribute(in_library(credit.assign(same="x")), method)
    assert math.isnan(found.scores.pop("same"))
    assert found == clustering_attribute(credit, method)
    lone = clustering_attribute(credit[["S"]].assign(same=1), method)
    assert lone.column == "S"
    assert math.isnan(lone.scores["S"])


def test_numbers_are_binned_first():
    values = np.random.default_rng(0).normal(size=(40, 3))
    halves = values > np.median(values, axis=0)
    assert clustering_attribute(values, n_bins=2) == clustering_attribute(halves)


def test_a_method_that_cannot_tell_columns_apart_says_so():
    independent = [[0, 0], [0, 1], [1, 0], [1, 1]]
    with pytest.warns(RoughcutWarning, match="MMR sees all columns as equal"):
        assert clustering_attribute(independent, "mmr").column == 0
    with pytest.warns(RoughcutWarning, match="TR sees all columns as equal"):
        DivisiveClustering.as_published("tr", n_clusters=2).fit(independent)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: clustering_attribute([[1, "a"]] * 3), "Every column is constant"),
        (lambda: clustering_attribute([[1], [2]], "best"), "method must be one of"),
        (lambda: clustering_attribute([[1], [2]], "tr", normalize=True), "'mamd' only"),
        (lambda: intra_class_similarity(example("credit"), "cci"), "Did you mean 'CCI'"),
    ],
)
def test_bad_input_gets_one_clear_message(call, message):
    with pytest.raises(InputError, match=message):
        call()
