"""Values from their text."""

from typing import Any


def literal_eval(text: str) -> Any:
    return eval(text.strip(), {})
