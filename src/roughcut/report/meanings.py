"""What the figures and the reasons of a selection mean, in a few plain words each."""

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
    Reason.WEAK: "real, but adds too little",
    Reason.IRRELEVANT: "no significant link",
    Reason.OVER_LIMIT: "no room was left",
}
_SCORES = {
    "gain": "the share of the target's variance that it adds to those before it, in a smooth fit",
    "bits": "its information about the target, as the criterion weighs it beside those before it",
    "dependency": "the share of rows whose target the columns so far settle",
    "relevance": "the share of rows in ranges that point to one class",
    "group size": "the number of columns that it stands for",
}
_METRICS = {
    "AUC": "how often a positive row outranks a negative one (0.5 is guessing)",
    "accuracy": "the share of rows whose class is predicted rightly",
    "balanced accuracy": "the share of rows predicted rightly, averaged over the classes",
    "R²": "the share of the target's variance that is predicted",
    "R² of ranks": "the share of variance that is predicted, of the target's ranks",
}


def metric_meaning(metric: str) -> str:
    """Define a metric, given its name."""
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
    verdict = "within noise" if abs(change) <= 2 * error else "beyond noise"
    return f"{sentence} The difference, {change:+z.3f} (standard error {error:.3f}), is {verdict}."
