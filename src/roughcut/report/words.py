"""Numbers, counts and users' text as people read them."""

import math
import re

# Control characters, and the marks that reorder the text around them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def format_number(number: float, digits: int = 3) -> str:
    """Give at least ``digits`` significant digits, and an exponent only where it helps."""
    if 10**digits <= abs(number) + 0.5 < 1e15:
        return f"{number:,.0f}" if abs(number) >= 10_000 else f"{number:.0f}"
    return f"{number:.{digits}g}"


def figure(value: float | None, form: str = ".3f") -> str:
    """Format a number that may be absent."""
    return "" if value is None or math.isnan(value) else format(value, form)


def percent(share: float) -> str:
    """Format a share, with a decimal where it is small."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 < share < 1 - 1e-9 else f"{share:.0%}"


def rate(share: float) -> str:
    """Format a share to two significant digits, however small it is."""
    if 1e-9 < share < 0.01:
        return f"{share:.{-math.floor(math.log10(share)) - 1}%}"
    return percent(abs(round(share, 9)))


def score_form(*scores: float) -> str:
    """Choose one format for some scores, since an error has the target's units."""
    largest = max(map(abs, scores))
    return ",.0f" if largest >= 1000 else ".2e" if 0 < largest < 0.01 else ".3f"


def count(number: int, noun: str) -> str:
    """Say "1 column" or "7,070 columns"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def visible(value: object) -> str:
    """Return users' text with its control characters spelled out."""
    text = str(value)
    return text if text.isprintable() else _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
