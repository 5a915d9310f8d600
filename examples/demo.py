"""Cuts scikit-learn's copy of the Wisconsin breast cancer table to a few columns."""

import tempfile
from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

from roughcut.cli.app import main

data = load_breast_cancer()
table = pl.DataFrame(data.data, schema=data.feature_names.tolist())
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "wdbc.csv"
    table.with_columns(diagnosis=data.target_names[data.target]).write_csv(path)
    print("$ roughcut select wdbc.csv --target diagnosis --verbose\n", flush=True)
    main(["select", str(path), "--target", "diagnosis", "--verbose"])
