"""Sizes as people type them."""

import re
from fractions import Fraction

from axdup.model.errors import AxdupError

_SIZE = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*(?:([kmgt])(i?))?b?", re.IGNORECASE)


def parse_size(text: str) -> int:
    """`10MB` and `10M` are powers of 1000; `10 MiB` is a power of 1024."""
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise AxdupError(f"{text!r} is not a size. Write it like 500000, 1.5MB or 10 MiB.")
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
    return int(Fraction(number) * (1024 if binary else 1000) ** power)
