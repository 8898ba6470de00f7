"""What declares one input."""

from dataclasses import dataclass
from typing import Any

from ..catalog.names import Choices
from ..errors import InputError
from ..quantities import Quantity, is_blank, shown


@dataclass(frozen=True)
class Text:
    longest: int = 80

    @property
    def advice(self) -> str:
        return f"one line of text, up to {self.longest} characters."

    def parse(self, name: str, value: object) -> str:
        text = f"{value:g}" if type(value) in (int, float) else value
        if not isinstance(text, str) or len(text) > self.longest or not " ".join(text.split()).isprintable():
            raise InputError(f"{name}: {shown(value)} is not {self.advice}")
        return " ".join(text.split())


@dataclass(frozen=True)
class Input:
    key: str  # in a plan file; the workbook's defined name is in_<key>
    label: str
    unit: str
    kind: Quantity | Choices | Text
    default: Any
    note: str
    variable: str = ""  # its name in the formulas, if that is not `key`
    blank_ok: bool = False  # beyond those whose default is None or 0

    @property
    def name(self) -> str:
        return f"in_{self.key}"

    @property
    def may_be_blank(self) -> bool:
        return self.blank_ok or not self.default

    def parse(self, value: object, where: str = "") -> Any:
        if is_blank(value) and self.may_be_blank:
            return 0.0 if self.default == 0 else None
        return self.kind.parse(where or self.key, value)


@dataclass(frozen=True)
class Section:
    title: str
    inputs: tuple[Input, ...]
    note: str = ""
