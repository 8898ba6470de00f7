"""The rows that an example is made of: what is given, and each answer beside the expected one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from ... import functions
from ...calls.settings import NO_SETTINGS
from ...catalog import GPUS, MODELS
from ...formula import Formula, Ref, call
from ...formula.text import Renderer
from ...sizing.arithmetic import is_set, pick
from ..layout import CROSS, Sheet, span

# What a model or GPU described by hand has unless it says otherwise.
PLAIN = {fact.name: np.float64(0) for fact in MODELS.facts + GPUS.facts} | NO_SETTINGS
PASS = "✓ pass"
CALL_COLUMN = 6


@dataclass(frozen=True)
class Description:
    """A two-column range of labels and values."""

    values: Mapping[str, Any]
    cells: Mapping[str, Ref]
    formula: Ref


@dataclass(frozen=True)
class Call:
    """A call of one of our functions, whose arguments may be descriptions or further calls."""

    name: str
    args: tuple[Any, ...]

    @property
    def formula(self) -> Formula:
        return call(self.name, *[arg.formula if isinstance(arg, (Description, Call)) else arg for arg in self.args])

    def result(self) -> Any:
        args = [
            arg.result() if isinstance(arg, Call) else arg.values if isinstance(arg, Description) else arg
            for arg in self.args
        ]
        return getattr(functions, self.name.lower())(*args)


def function(name: str, *args: Any) -> Call:
    return Call(name, args)


@dataclass
class Page:
    sheet: Sheet
    marks: list[Ref] = field(default_factory=list)
    calls: list[tuple[Ref, Call]] = field(default_factory=list)  # each beside its answer's cell

    def topic(self, title: str) -> None:
        self.sheet.headings(title, ["Live value", "Expected"], ["Unit", "Result", "The function that gives it"])

    def given(self, label: str, value: Any, unit: str = "") -> Ref:
        shown = "#,##0" if isinstance(value, (int, float)) and value >= 1000 else "General"
        return self.sheet.add((label, "label"), (value, "number", shown), ("given", "note"), (unit, "note"))[1].pinned()

    def describe(self, **values: Any) -> Description:
        cells = {label: self.given(label, value) for label, value in values.items()}
        area = span(list(cells.values()))
        return Description(values, cells, Ref(area.sheet, area.row, 1, area.last_row, 2, fixed=True))

    def answer(self, label: str, value: Any, expected: str, unit: str = "", by: Call | None = None) -> Ref:
        """`expected` is written as published: the live value must round to it."""
        sheet = self.sheet
        live, wanted = Ref(sheet.title, sheet.row, 2), Ref(sheet.title, sheet.row, 3)
        cells: list[tuple[Any, ...]]
        if expected[0].isdigit():
            published = Decimal(expected.replace(",", ""))
            decimals = len(expected.partition(".")[2])
            shown, target = "#,##0" + "." * bool(decimals) + "0" * decimals, float(published)
            agrees = pick(is_set(live), call("ROUND", live, decimals) == wanted, False)
            cells = [(value, "number", shown), (target, "number", shown)]
        else:
            agrees, cells = live == wanted, [(value, "wrapped number"), (expected, "wrapped number")]
        text = Renderer().cell(by.formula, sheet.title) if by else ""
        row = sheet.add(
            (label, "label"),
            *cells,
            (unit, "note"),
            (pick(agrees, PASS, f"{CROSS} differs"), "mark"),
            (text, "note"),
        )
        self.marks.append(row[4])
        if by:
            self.calls.append((live, by))
        return live.pinned()
