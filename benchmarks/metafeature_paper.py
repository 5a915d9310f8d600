"""The metafeature paper's Tables 3b, 6 and 7, beside what its data and its other tables give.

Usage: python -m benchmarks.metafeature_paper medians --data DIR, or records, or strategies
"""

from pathlib import Path

import pandas as pd

from benchmarks.common import print_table, read_set, run_part
from roughcut import MetafeatureSelector
from roughcut.methods.metafeature.greedy import choose_metafeatures, code_table

EXAMPLES = Path(__file__).parents[1] / "tests" / "examples"
PRINTED = pd.read_csv(EXAMPLES / "metafeatures-21.csv", index_col="dataset")
PURITIES = pd.read_csv(EXAMPLES / "metafeature-purity.csv", index_col=["metafeature", "dataset"])
# The paper's name -> ours, and how many of the first complete rows it used.
TABLES = {
    "bands": ("bands", 365),
    "btissue": ("breast-tissue", 106),
    "ctg": ("ctg", 2126),
    "darma": ("dermatology", 358),
    "heart": ("heart-statlog", 270),
    "hepa": ("hepatitis", 80),
    "leaf": ("leaf", 340),
    "mdlon": ("madelon", 2000),
    "magic": ("magic", 19020),
    "optdgt": ("optdigits", 5620),
    "pen": ("pendigits", 10992),
    "saeheart": ("saheart", 462),
    "satt": ("satimage", 4435),
    "sonar": ("sonar", 208),
    "veichle": ("vehicle", 846),
    "waveform": ("waveform-21", 5000),
    "wbdc": ("wdbc", 569),
    "wine": ("wine", 178),
    "wqwhite": ("wine-quality-white", 4898),
}


def medians(folder):
    def rows():
        for name, (ours, n_rows) in TABLES.items():
            X = read_set(folder, ours)[0].dropna().head(n_rows)
            text = X.select_dtypes(exclude="number").columns
            X = X.assign(**{column: pd.factorize(X[column], sort=True)[0] for column in text})
            greedy = MetafeatureSelector.as_published().fit(X)
            found = greedy.medians_ | {"mvs": greedy.mvs_}
            yield ours, *(f"{x:.2f} ({PRINTED.loc[name, key]:.2f})" for key, x in found.items())

    print_table(("Table", "Skew", "Kurtosis", "CV", "Entropy", "MVS"), rows())


def gains():
    return PURITIES.filter(like="alpha").sub(PURITIES["all_features"], axis=0)


def records():
    rows = (
        (name, *(f"{sum(own[x] > 0)}-{sum(own[x] == 0)}-{sum(own[x] < 0)}" for x in own))
        for name, own in gains().groupby("metafeature")
    )
    print_table(("Metafeature", *gains()), rows)


def strategies():
    """A metafeature is as good as all columns if its mean purity over the three alphas is."""

    def rows():
        for name, row in PRINTED.iterrows():
            mean = gains().xs(name, level="dataset").mean(axis=1)
            good, codes = mean.index[mean > -1e-9], code_table(row, row["mvs"])
            chosen = choose_metafeatures(codes)
            tier = ", ".join(sorted({codes[x] for x in chosen}))
            yield name, ", ".join(good), tier, f"{sum(x in good for x in chosen)} of {len(chosen)}"

    print_table(("Table", "No loss with", "Codes that FEG takes", "Of these, no loss"), rows())


if __name__ == "__main__":
    run_part(__doc__, medians=medians, records=records, strategies=strategies)
