"""How a result came about, in words and as code."""

import re
from typing import Any

import roughcut
from roughcut.methods.recipes import spell
from roughcut.results.dossier import Origin


def origin_of(estimator: Any, arguments: str) -> Origin:
    """List an estimator's settings, with the code that fits it on ``arguments`` and reports."""
    settings = {name: spell(value) for name, value in estimator.get_params().items()}
    code = f'{spell(estimator)}.fit({arguments}).report("report.html")'
    return Origin(settings, with_imports(code), [])


def with_imports(code: str) -> str:
    """Put the import of our own names above some code."""
    names = [name for name in roughcut.__all__ if re.search(rf"\b{name}\(", code)]
    return f"from roughcut import {', '.join(names)}\n\n{code}"
