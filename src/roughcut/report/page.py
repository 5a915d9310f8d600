"""A self-contained HTML page: no file beside it, and no request to any server."""

import platform
import re
from base64 import b64encode
from functools import cache, cached_property
from hashlib import sha256
from html import escape
from importlib.metadata import version
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, Self

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from roughcut.files.write import replacing
from roughcut.report.words import count, figure, format_number, percent, rate, visible

_LIBRARIES = ("roughcut", "scikit-learn", "numpy", "scipy", "numba", "polars")
_SECTION = re.compile(r'<section id="([\w-]+)">\s*<h2>([^,<]*)')


class Report:
    """A finished page. It shows itself in a notebook; ``html`` holds its text."""

    def __init__(self, template: str, **context: Any) -> None:
        self.title: str = context["title"]
        self._template, self._context = template, context

    @cached_property
    def html(self) -> str:
        """The page's text."""
        return _environment().get_template(self._template).render(self._context | self._laid_out())

    def _laid_out(self) -> dict[str, Any]:
        """Return what is worked out only once the page is wanted."""
        return {}

    def __repr__(self) -> str:
        return f"<Report: {visible(self.title)}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's. Without a base of
        # its own, a link to a section would lead to the notebook's address.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="{escape(visible(self.title))}" '
            'sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:760px;border:0" srcdoc="{escape(page)}"></iframe>'
        )

    def save(self, path: str | PathLike[str] | None) -> Self:
        """Write the page to ``path``, whole or not at all. None writes nothing."""
        if path is not None:
            with replacing(Path(path)) as draft:
                draft.write_text(self.html, "utf-8")
        return self


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("roughcut.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(value),
    )
    style, script = (
        files("roughcut.report").joinpath("templates", name).read_text("utf-8")
        for name in ("page.css", "table.js")
    )
    versions = [f"{name} {version(name)}" for name in _LIBRARIES]
    environment.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "versions": ", ".join([*versions, f"Python {platform.python_version()}"]),
        "count": count,
    }
    environment.filters |= {
        "figure": figure,
        "number": format_number,
        "percent": percent,
        "rate": rate,
        "sections": lambda page: [(x, Markup(title)) for x, title in _SECTION.findall(page)],
        "css": lambda share: f"{100 * min(max(share, 0), 1):.1f}%",
    }
    return environment
