"""From a model's config to its facts."""

from typing import Any


def register(commands: Any) -> None:
    pass
