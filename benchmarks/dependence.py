"""How often dependent rows pass noise off as signal, and whether planted drivers are still found.

Usage: python -m benchmarks.dependence drawn | real --data DIR

``real`` lists the tables of DIR on which dependent rows or leaks are reported.
"""

from pathlib import Path

from benchmarks.common import print_table, read_set, run_part
from roughcut import AutoSelector, InformationSelector
from tests.dependent import KINDS, drawn_table

SIZES, N_SEEDS = (400, 1500, 6000), 10


def drawn():
    def row(kind):
        found = []
        for selector in (AutoSelector(verify=False), InformationSelector(), AutoSelector()):
            draws = [(n, seed) for n in SIZES for seed in range(N_SEEDS)]
            noise = [selector.fit(*drawn_table(kind, *x)).selected_ for x in draws]
            planted = [
                selector.fit(*drawn_table(kind, *x, driven=True)).selected_ for x in draws[::3]
            ]
            found += [f"{sum(map(bool, noise))} of {len(noise)}"]
            found += [f"{sum('x0' in kept for kept in planted)} of {len(planted)}"]
        return kind, *found

    methods = ("quick", "CMIM", "default")
    headers = [f"{method}: {what}" for method in methods for what in ("noise kept", "driver found")]
    print_table(("Rows", *headers), map(row, KINDS))


def real(folder):
    def row(name):
        result = AutoSelector(verify=False).fit(*read_set(folder, name)).result_
        dependent = [x.split(",")[0] for x in result.warnings if "groups=" in x]
        return name, "; ".join(dependent), ", ".join(result.leaks)

    names = [path.name.removesuffix(".csv.gz") for path in sorted(Path(folder).glob("*.csv.gz"))]
    print_table(
        ("Table", "Dependent rows", "Suspected leaks"), (x for x in map(row, names) if any(x[1:]))
    )
    print(f"Of {len(names)} tables.")


if __name__ == "__main__":
    run_part(__doc__, drawn=drawn, real=real)
