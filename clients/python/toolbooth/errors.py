from typing import Any

from .types import Hint


class ToolboothError(Exception):
    """A refusal, or a gateway that could not be reached. A blocked or failed run is returned, not raised."""

    def __init__(self, status: int, error: dict[str, Any] | None = None) -> None:
        error = error or {}
        fallback = f"The gateway answered HTTP {status}." if status else "The gateway did not answer."
        super().__init__(error.get("message", fallback))
        #: Zero when there was no answer.
        self.status: int = status
        self.code: str = error.get("code", "UNAVAILABLE")
        self.hints: list[Hint] = error.get("hints", [])
        self.details: dict[str, Any] = error.get("details", {})
        #: From `invoke`: call again with it, and the call cannot be paid for twice.
        self.idempotency_key: str | None = None
