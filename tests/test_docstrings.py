import inspect
import re
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

import roughcut


def public_names():
    for name in roughcut.__all__:
        public = getattr(roughcut, name)
        if inspect.isclass(public) and issubclass(public, Exception):
            continue
        yield pytest.param(public, id=name)
        for member, method in inspect.getmembers(public, inspect.isroutine):
            ours = (getattr(method, "__module__", None) or "").startswith("roughcut")
            if ours and not member.startswith("_") and not member.endswith("_request"):
                yield pytest.param(method, id=f"{name}.{member}")


@pytest.mark.parametrize("public", list(public_names()))
def test_help_describes_every_parameter_and_what_is_returned(public):
    sections = NumpyDocString(inspect.getdoc(public))
    entries = [entry for entry in sections["Parameters"] if entry.desc]
    described = {name.strip(" *") for entry in entries for name in entry.name.split(",")}
    signature = inspect.signature(public)
    assert described == signature.parameters.keys() - {"self"}
    assert inspect.isclass(public) or signature.return_annotation is None or sections["Returns"]


def test_no_two_classes_share_a_name():
    sources = Path(roughcut.__file__).parent.rglob("*.py")
    names = [name for path in sources for name in re.findall(r"(?m)^class (\w+)", path.read_text())]
    assert [name for name in set(names) if names.count(name) > 1] == []
