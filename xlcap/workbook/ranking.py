"""Sorting cases in live formulas that Excel 2016 has."""

from collections.abc import Sequence
from typing import Any

from ..formula import Formula, Ref, call
from .layout import Sheet, span


def write_row(sheet: Sheet, label: str, values: Sequence[Any], unit: str = "count") -> list[Ref]:
    """One more row under a block of cases."""
    return sheet.add((label, "label"), (None, "note"), *[(value, "number", unit) for value in values])[2:]


def write_ranks(sheet: Sheet, *keys: Sequence[Ref]) -> Ref:
    """Each case's place when sorted upward by the first key, then the next, then as listed."""
    listed = write_row(sheet, "Place as listed", range(1, len(keys[0]) + 1))

    def rank(case: int) -> Formula:
        ahead: Any = span(listed) < listed[case]
        for key in reversed(keys):
            ahead = (span(key) < key[case]) + (span(key) == key[case]) * ahead
        return 1 + call("SUMPRODUCT", ahead)

    return span(write_row(sheet, "Rank", [rank(case) for case in range(len(listed))]))
