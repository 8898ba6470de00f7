"""A delimited text file as users save it: any common separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..catalog.names import name_key
from ..errors import InputError
from ..quantities import Quantity, shown

MAX_TABLE_MB = 50
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30


@dataclass(frozen=True)
class Table:
    path: Path
    text: pd.DataFrame  # indexed by line number, under our own column names
    separator: str

    def place(self, line: object, column: str) -> str:
        return f"{self.path}, line {line}, {column}"

    def numbers(self, column: str, quantity: Quantity) -> pd.Series:
        """NaN where blank. A comma is a decimal comma only if commas do not separate the columns."""
        text = self.text[column]
        if self.separator != ",":
            self._refuse_mixed_marks(column)
        numbers = pd.to_numeric(text if self.separator == "," else text.str.replace(",", "."), errors="coerce")
        for line in text.index[(text != "") & ~quantity.accepts(numbers)]:
            raise InputError(f"{self.place(line, column)}: {shown(text[line])} is not {quantity.advice}")
        return numbers.astype(float)

    def _refuse_mixed_marks(self, column: str) -> None:
        """Beside decimal commas, 1.024 is probably a thousand and more; likewise 1,024 beside decimal points."""
        text = self.text[column]
        for mark, other in (".,", ",."):
            doubtful = text.index[text.str.fullmatch(rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}")]
            if len(doubtful) and self.text.stack().str.fullmatch(rf"\d+[{other}]\d+").any():
                raise InputError(
                    f"{self.place(doubtful[0], column)}: {shown(text[doubtful[0]])} can be read two ways, as the file "
                    "has both points and commas in numbers. Save it without thousands separators."
                )


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    try:
        if path.stat().st_size > MAX_TABLE_MB * 1e6:
            raise InputError(f"{path}: is over {MAX_TABLE_MB} MB. Is it the right file?")
        lines = re.split(r"\r\n?|\n", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as CSV UTF-8.") from None
    ours = {name_key(name): name for name in (*required, *optional)}
    for top, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            names = [ours.get(name_key(cell)) for cell in next(csv.reader([line[:10_000]], delimiter=separator), [])]
            if set(required) <= set(names):
                return Table(path, _body(path, lines, top, separator, names), separator)
    raise InputError(f"{path}: no line near the top has the columns {', '.join(required)}.")


def _body(path: Path, lines: list[str], top: int, separator: str, names: list[str | None]) -> pd.DataFrame:
    try:
        text = io.StringIO("\n".join(lines))
        cells = pd.read_csv(
            text, sep=separator, skiprows=top, header=None, dtype=str, na_filter=False, skip_blank_lines=False
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{path}: a row does not match the header. {error}".strip()) from None
    columns = {name: cells[place].str.strip() for place, name in enumerate(names) if name}
    body = pd.DataFrame(columns).set_axis(cells.index + top + 1).iloc[1:]
    return body[(body != "").any(axis=1)]
