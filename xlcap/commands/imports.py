"""From a usage log or a bill to plan keys."""

from typing import Any


def register(commands: Any) -> None:
    pass
