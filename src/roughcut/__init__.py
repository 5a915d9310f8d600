"""Feature selection for raw tables.

Public names load on first use, so that the command line starts without scikit-learn.
"""

from roughcut.version import __version__ as __version__
lazy from roughcut.comparison.compare import compare
lazy from roughcut.comparison.stability import stability
lazy from roughcut.errors import InputError, RoughcutWarning
lazy from roughcut.files.read import read_table
lazy from roughcut.methods.auto.selector import AutoSelector
lazy from roughcut.methods.cmeans import FuzzyCMeans
lazy from roughcut.methods.discretizer import Discretizer
lazy from roughcut.methods.divisive.attribute import clustering_attribute, intra_class_similarity
lazy from roughcut.methods.divisive.estimator import DivisiveClustering
lazy from roughcut.methods.groups.selector import AttributeClustering
lazy from roughcut.methods.information import InformationSelector
lazy from roughcut.methods.intervals.classifier import PatternClassifier
lazy from roughcut.methods.intervals.selector import IntervalSelector
lazy from roughcut.methods.loading import load
lazy from roughcut.methods.metafeature.measure import metafeatures
lazy from roughcut.methods.metafeature.selector import MetafeatureSelector
lazy from roughcut.methods.pairs import pairwise
lazy from roughcut.methods.relevance.selector import RelevanceSelector
lazy from roughcut.methods.relevance.table import relevance
lazy from roughcut.methods.rough.all_reducts import all_reducts
lazy from roughcut.methods.rough.approximations import (
    dependency,
    lower_approximation,
    positive_region,
    upper_approximation,
)
lazy from roughcut.methods.rough.classifier import FuzzyRoughClassifier
lazy from roughcut.methods.rough.fuzzy import FuzzyRoughSelector
lazy from roughcut.methods.rough.reduct import ReductSelector
lazy from roughcut.methods.rules.classifier import RuleClassifier
lazy from roughcut.methods.stand_ins.selector import StandInSelector
lazy from roughcut.scoring.purity import purity

__all__ = [
    "AttributeClustering",
    "AutoSelector",
    "Discretizer",
    "DivisiveClustering",
    "FuzzyCMeans",
    "FuzzyRoughClassifier",
    "FuzzyRoughSelector",
    "InformationSelector",
    "InputError",
    "IntervalSelector",
    "MetafeatureSelector",
    "PatternClassifier",
    "ReductSelector",
    "RelevanceSelector",
    "RoughcutWarning",
    "RuleClassifier",
    "StandInSelector",
    "all_reducts",
    "clustering_attribute",
    "compare",
    "dependency",
    "intra_class_similarity",
    "load",
    "lower_approximation",
    "metafeatures",
    "pairwise",
    "positive_region",
    "purity",
    "read_table",
    "relevance",
    "stability",
    "upper_approximation",
]
