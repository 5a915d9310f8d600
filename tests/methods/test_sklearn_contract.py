from sklearn.utils.estimator_checks import parametrize_with_checks

import roughcut

ESTIMATORS = [
    roughcut.AttributeClustering(),
    roughcut.AutoSelector(),
    roughcut.Discretizer(),
    roughcut.DivisiveClustering(),
    roughcut.FuzzyCMeans(),
    roughcut.FuzzyRoughClassifier(),
    roughcut.FuzzyRoughSelector(),
    roughcut.InformationSelector(),
    roughcut.IntervalSelector(),
    roughcut.MetafeatureSelector(),
    roughcut.PatternClassifier(),
    roughcut.PatternClassifier.as_published(),
    roughcut.ReductSelector(),
    roughcut.ReductSelector(supervised=False),
    roughcut.RuleClassifier(),
    roughcut.RuleClassifier.as_published(),
    roughcut.RelevanceSelector(),
    roughcut.StandInSelector(),
    roughcut.StandInSelector(roughcut.InformationSelector(), fill_cells=True),
]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)
