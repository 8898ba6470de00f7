"""Cached values, which openpyxl does not write and previews, Protected View and pandas rely on."""

import gc
import io
import re
import sys
from collections.abc import Mapping
from datetime import date
from functools import partial
from tempfile import gettempdir
from traceback import clear_frames
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import ironcalc
from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.utils.cell import coordinate_to_tuple, range_to_tuple
from openpyxl.utils.datetime import to_excel

from ..errors import XlcapError
from .charts import fill_caches

_UNCACHED_CELL = re.compile(r'<c r="([A-Z]+\d+)"([^>]*)><f>([^<]*)</f><v ?(?:/>|></v>)')
_TEXT_OR_NAME = re.compile(r'"[^"]*"|\b[a-z]+_\w+')

Known = Mapping[tuple[str, int, int], Any]  # results by (sheet, row, column), for cells that no engine here can run


class Calculation:
    """The workbook's formulas, evaluated by IronCalc."""

    def __init__(self, workbook: Workbook, known: Known) -> None:
        self.model = ironcalc.create("plan")
        self.index = {title: index for index, title in enumerate(workbook.sheetnames)}
        self.model.rename_sheet(0, workbook.sheetnames[0])
        for title in workbook.sheetnames[1:]:
            self.model.add_sheet(title)
        for name, defined in workbook.defined_names.items():
            self.model.new_defined_name(name, None, defined.attr_text)
        # IronCalc reads an address three times as fast as a name.
        areas = {name: each.attr_text for name, each in workbook.defined_names.items() if "(" not in each.attr_text}
        addressed = partial(_TEXT_OR_NAME.sub, lambda match: areas.get(match[0], match[0]))
        for title, index in self.index.items():
            for (row, column), cell in workbook[title]._cells.items():
                if (title, row, column) in known:
                    self._type(index, row, column, known[title, row, column])
                elif cell.data_type == "f":
                    self.model.update_cell_with_formula(index, row, column, addressed(cell.value))
                elif cell.value is not None:
                    self._type(index, row, column, cell.value)
        self.model.evaluate()

    def _type(self, sheet: int, row: int, column: int, value: Any) -> None:
        if isinstance(value, str):
            self.model.update_cell_with_text(sheet, row, column, value)
        else:
            self.model.update_cell_with_number(
                sheet, row, column, to_excel(value) if isinstance(value, date) else value
            )

    def block(self, area: str) -> list[Any]:
        title, (left, top, right, bottom) = range_to_tuple(area)
        cells = ((row, column) for row in range(top, bottom + 1) for column in range(left, right + 1))
        return [self.model.get_cell_value(self.index[title], row, column) for row, column in cells]

    def with_values(self, sheet: int, xml: str) -> str:
        def cached(match: re.Match[str]) -> str:
            place = (sheet, *coordinate_to_tuple(match[1]))
            value = self.model.get_cell_value(*place)
            if isinstance(value, str):
                is_error = value.startswith("#") and self.model.get_cell_type(*place) == ironcalc.CellType.ErrorValue
                kind, text = "e" if is_error else "str", escape(value)
            else:
                kind, text = (
                    ("b", str(int(value))) if isinstance(value, bool) else ("n", repr(value or 0).removesuffix(".0"))
                )
            return f'<c r="{match[1]}"{match[2]} t="{kind}"><f>{match[3]}</f><v>{text}</v>'

        return _UNCACHED_CELL.sub(cached, xml)


def saved_with_values(workbook: Workbook, known: Known) -> bytes:
    calculation = Calculation(workbook, known)
    for worksheet in workbook.worksheets:
        fill_caches(worksheet, calculation.block)
    bare, cached = io.BytesIO(), io.BytesIO()
    try:
        workbook.save(bare)
    except SerialisationError as error:  # openpyxl drafts each sheet on disk
        # Its abandoned writer fails again when collected, and would print a traceback.
        hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
        clear_frames(error.__traceback__)
        gc.collect()
        sys.unraisablehook = hook
        raise XlcapError(
            f"{gettempdir()}: cannot be written ({error}). Free some disk space. Nothing was changed."
        ) from None
    sheets = {worksheet.path.lstrip("/"): index for index, worksheet in enumerate(workbook.worksheets)}
    with ZipFile(bare) as source, ZipFile(cached, "w", ZIP_DEFLATED) as target:
        for part in source.namelist():
            content = source.read(part)
            target.writestr(
                part, calculation.with_values(sheets[part], content.decode()) if part in sheets else content
            )
    return cached.getvalue()
