"""JSON in which no number is rounded."""

import json
import re
import uuid
from decimal import Decimal, InvalidOperation
from typing import Any


def _decimal(text: str) -> float | Decimal:
    nearest = float(text)
    try:
        exact = Decimal(text)
    except InvalidOperation:  # Its exponent has more than 18 digits.
        return nearest
    return nearest if Decimal(repr(nearest)) == exact else exact


def _whole(text: str) -> int | Decimal:
    try:
        return int(text)
    except ValueError:  # Python refuses more than 4,300 digits.
        return Decimal(text)


def loads(text: str | bytes) -> Any:
    """Like `json.loads`, but a number that a float would round is a `Decimal`."""
    return json.loads(text, parse_float=_decimal, parse_int=_whole)


def dumps(value: Any) -> str:
    """Like `json.dumps`, but it writes a `Decimal` as the number that it is."""
    # The library's writer takes no digits as they are, so they pass through it as marked text.
    mark = uuid.uuid4().hex

    def marked(other: object) -> str:
        if isinstance(other, Decimal) and other.is_finite():
            return f"{mark}{other}"
        raise TypeError(f"This {type(other).__name__} cannot be written as JSON.")

    text = json.dumps(value, default=marked, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return re.sub(f'"{mark}([^"]*)"', r"\1", text)
