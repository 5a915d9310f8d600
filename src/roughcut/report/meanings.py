"""What the figures and the reasons of a selection mean, in a few plain words each."""

from roughcut.report.words import score_form
from roughcut.results.selection import Holdout, Reason, Selection

REASON_MEANINGS = {
    Reason.SELECTED: "kept",
    Reason.REQUIRED: "kept on request",
    Reason.EXCLUDED: "left out on request",
    Reason.IDENTIFIER: "only names the rows",
    Reason.FREE_TEXT: "sentences, not values",
    Reason.CONSTANT: "one value throughout",
    Reason.DUPLICATE: "repeats another column",
    Reason.REDUNDANT: "kept columns cover it",
    Reason.WEAK: "significant, but adds too little",
    Reason.IRRELEVANT: "no significant link",
    Reason.OVER_LIMIT: "no room was left",
}
_SCORES = {
    "gain": "the share of the target's variance that it adds to those before it, in a smooth fit",
    "bits": "its information about the target, as the criterion weighs it beside those before it",
    "dependency": "the share of rows whose target the columns so far settle",
    "relevance": "the share of rows in ranges that point to one class",
    "-log10 p": "its p-value's order of magnitude, so that 3 stands for 0.001",
    "group size": "the number of columns that it stands for",
}
_METRICS = {
    "AUC": "how often a positive row outranks a negative one (0.5 is guessing)",
    "accuracy": "the share of rows whose class is predicted rightly",
    "balanced accuracy": "the share of rows predicted rightly, averaged over the classes",
    "concordance": "how often, of two rows, the one predicted to be riskier has its event first",
    "R²": "the share of the target's variance that is predicted",
    "R² of ranks": "the share of variance that is predicted, of the target's ranks",
}
# By the name of the figure in the table of reasons: its title on a page, and its meaning.
RELEVANCE_MEANINGS = {
    "p_value": ("p", "how often an unrelated column would seem as related to the target"),
    "q_value": ("q", "the expected share of unrelated columns among those with this p or a lower"),
    "mutual_information": ("MI", "mutual information: the bits that it holds about the target"),
    "auc": ("AUC", "that of the column by itself, with no model; under 0.5 it ranks in reverse"),
    "information_value": (
        "IV",
        "information value: by custom, under 0.02 is none and over 0.3 strong",
    ),
}


def metric_meaning(metric: str) -> str:
    """Define a metric, given its name."""
    if metric.startswith("mean "):
        return "the mean of the targets' own scores"
    return _METRICS.get(metric, "the scorer that was asked for; more is better")


def score_meaning(result: Selection) -> str:
    """Define the figure that a method gives each kept column."""
    return _SCORES.get(result.score_name, f"what {result.method} ranks the columns by")


def holdout_sentence(holdout: Holdout) -> str:
    """Set the kept columns' score beside that of all, and say whether they differ beyond noise."""
    change, error = holdout.kept - holdout.all, holdout.standard_error
    sentence = (
        f"{holdout.metric} on {holdout.n_rows:,} held-out rows: {holdout.kept:.3f} with the kept "
        f"columns, {holdout.all:.3f} with all, {holdout.none:z.3f} with none."
    )
    if error is None:
        return sentence
    verdict = _against_noise(change, error)
    return f"{sentence} The difference, {change:+z.3f} (standard error {error:.3f}), is {verdict}."


def cost_sentence(holdout: Holdout, n_kept: int) -> str:
    """Say what the selection costs beside all columns, and whether that is beyond noise."""
    form = score_form(holdout.kept, holdout.all)
    # The reader will subtract the figures as they are shown.
    kept, whole = (float(format(x, form.lstrip(","))) for x in (holdout.kept, holdout.all))
    few = {0: "With no column, a model scores", 1: "The kept column scores"}
    subject = few.get(n_kept, f"The {n_kept:,} kept columns score")
    if kept == whole:
        return f"{subject} the same as all columns: {holdout.metric} {kept:z{form}}."
    sentence = (
        f"{subject} {abs(kept - whole):{form}} {'higher' if kept > whole else 'lower'} than all "
        f"columns: {holdout.metric} {kept:z{form}} against {whole:z{form}}."
    )
    if (error := holdout.standard_error) is None:
        return f"{sentence} The rows are too few to tell that from noise."
    verdict = _against_noise(holdout.kept - holdout.all, error)
    return f"{sentence} That is {verdict}."


def _against_noise(change: float, error: float) -> str:
    return "within noise" if abs(change) <= 2 * error else "beyond noise"
