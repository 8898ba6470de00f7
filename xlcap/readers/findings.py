"""What a usage log or a bill gave: plan keys, and what to say about them."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Findings:
    keys: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    basis: str = ""  # for the plan's sources
