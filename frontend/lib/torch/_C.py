"""The private questions that models ask about tracing."""

from ._host import never

_is_tracing = never


def _get_tracing_state() -> None:
    return None


def _log_api_usage_once(event: str) -> None:
    pass
