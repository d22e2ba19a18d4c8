"""Parses what the model wrote, so that an odd member hides no other from a guard."""

import json
import sys
from typing import Any


def parse_object(text: str) -> dict[str, Any]:
    """The members of a JSON object, or none if the text holds another value."""
    value = json.loads(text or "{}", parse_int=_integer)
    return value if isinstance(value, dict) else {}


def _integer(digits: str) -> int | float:
    """`int` refuses very long numbers."""
    return float(digits) if 0 < sys.get_int_max_str_digits() < len(digits) else int(digits)
