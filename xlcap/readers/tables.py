"""A table as users save it, in CSV or xlsx: its header, separator, decimal mark and dates."""

import csv
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn, TextIO

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..errors import InputError
from ..plan.kinds import Month
from ..quantities import Quantity, shown
from .xlsx import XLSX_SUFFIXES, opened

MAX_XLSX_MB, MAX_UNPACKED_MB, MAX_COLUMNS = 200, 1000, 1000
_SEPARATORS = ",;\t|"
_TITLE_LINES = 30
_HEAD_CHARACTERS = 500_000
_CHUNK_CHARACTERS, _CHUNK_CELLS, _CHUNK_SHEET_ROWS = 16_000_000, 500_000, 10_000

_CURRENCY = re.compile(r"(?:US|CA?|AU?|NZ|HK|R|S)?\$|[€£¥₹₩]|(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])")
_FORMAT_CURRENCY = re.compile(r'[€£¥₹₩]|(?<=\[\$)[A-Z]{3}|(?<=")[A-Z]{3}(?= ?")')
_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_DOUBTFUL = re.compile(r"[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_BY_DECIMAL_MARK = {
    mark: re.compile(rf"(?:\d+|[1-9]\d{{0,2}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}}|(?=[{mark}]\d))"
                     rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?", re.ASCII)
    for mark, other in (".,", ",.")
}  # fmt: skip
_NO_VALUE = ("", "null", "none", "nan", "n/a", "na", "-", "–", "—")

_CLOCK = re.compile(
    r"(.*?)[\sT,:]+(\d{1,2}):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*([ap]m)?\s*(?:Z|UTC|GMT)?\s*([-+]\d\d(?::?\d\d)?)?(?: UTC)?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)(?!\d)")
_DAY_SPELLINGS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d")
_MONTH_SPELLINGS = ("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y")
_EPOCH_S = (946_684_800, 4_102_444_800)  # 2000 to 2099, so that the size of a number tells its unit
_EXCEL_1970, _S_PER_DAY = 25_569, 86_400


@dataclass(frozen=True)
class Limits:
    csv_mb: int
    rows: int


@dataclass(frozen=True)
class Hints:
    """What the user says where the file leaves a doubt."""

    sheet: str | None = None
    decimal_mark: str | None = None
    day_first: bool | None = None


def column_key(name: str) -> str:
    """Letters and digits only, and nothing in brackets, which hold units."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name[:200]).lower()


def currency_in(text: str) -> str | None:
    found = _CURRENCY.search(text)
    return found[0] if found else None


def is_total(text: str) -> bool:
    return bool(re.search(r"\b((sub)?totals?|sum|ytd)\b", text, re.IGNORECASE))


@dataclass
class Source:
    """A table whose header has been found."""

    path: Path
    names: list[str]
    top: int  # lines above the header
    limits: Limits
    hints: Hints | None  # None for a command that takes none
    separator: str = ""
    sheet: str = ""
    title: str = ""
    day_first: bool | None = None
    marks: dict[str, set[str]] = field(default_factory=dict)  # the decimal marks seen so far in each column

    def matching(self, spellings: Collection[str]) -> list[int]:
        return [place for place, name in enumerate(self.names) if column_key(name) in spellings]

    def column(self, spellings: Collection[str], flag: str = "", chosen: str | None = None) -> int | None:
        """The one column of a known spelling, or the one that the user chose with `flag`."""
        found = self.matching([column_key(chosen)] if chosen else spellings)
        if chosen:
            found = [place for place in found if self.names[place] == chosen] or found
            if not found:
                raise InputError(f"{self.path}: {flag}: no column is named {shown(chosen)}. It has {self.listing()}.")
        if len(found) > 1:
            names = [shown(self.names[place]) for place in found]
            fix = f"Choose one with {flag}." if flag and len(set(names)) > 1 else "Rename or delete one."
            raise InputError(f"{self.path}: the columns {' and '.join(names)} could each be the one meant. {fix}")
        return found[0] if found else None

    def listing(self) -> str:
        return ", ".join(shown(name) for name in self.names[:30] if name)

    def chunks(self, columns: Mapping[str, int]) -> Iterator["Table"]:
        """The rows that are not empty, some thousands at a time."""
        headings = {ours: self.names[place] for ours, place in columns.items()}
        with tqdm(
            desc="Reading", unit=" rows" if self.sheet else "B", unit_scale=True, disable=None, leave=False, delay=0.5
        ) as bar:
            for cells in self._sheet_cells(columns, bar) if self.sheet else self._csv_cells(bar):
                if cells.index[-1] - self.top - 1 > self.limits.rows:
                    self._refuse_rows()
                text = pd.DataFrame({ours: cells[place] for ours, place in columns.items()}, dtype=object)
                values = text.to_numpy()
                # Files that were joined repeat their header.
                is_header = (values == np.array(list(headings.values()), dtype=object)).all(axis=1)
                text = text[(values != "").any(axis=1) & ~is_header & (text.index > self.top + 1)]
                if len(text):
                    yield Table(self, text, columns)

    def _refuse_rows(self) -> NoReturn:
        raise InputError(f"{self.path}: has over {self.limits.rows:,} rows. Export a shorter period, or totals.")

    def _csv_cells(self, bar: tqdm) -> Iterator[pd.DataFrame]:
        width, bar.total = len(self.names), self.path.stat().st_size
        with self.path.open("rb") as raw:  # counting lines takes a fiftieth of the time of parsing them
            lines = 0
            while block := raw.read(1 << 22):
                lines += block.count(b"\n")
                if lines > self.limits.rows + self.top + 1:
                    self._refuse_rows()
        rows = max(1, min(_CHUNK_CELLS // width, _CHUNK_CHARACTERS * lines // bar.total or _CHUNK_SHEET_ROWS))
        with _text_of(self.path) as file:
            for _ in range(self.top):
                file.readline()
            # One column more than the header, since pandas may drop what a row has beyond its names.
            options = {"dtype": object, "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
            try:
                for cells in pd.read_csv(file, sep=self.separator, names=range(width + 1), chunksize=rows, **options):
                    cells.index += self.top + 1
                    for line in cells.index[cells[width].to_numpy() != ""]:
                        raise InputError(
                            f"{self.path}, line {line}: has more cells than the header. Put quotes around any value "
                            f"that holds {shown(self.separator)}, or save the file from Excel."
                        )
                    bar.update(file.buffer.tell() - bar.n)
                    yield cells
            except pd.errors.ParserError as error:
                raise InputError(f"{self.path}: a row does not match the header. {error}".strip()) from None

    def _sheet_cells(self, columns: Mapping[str, int], bar: tqdm) -> Iterator[pd.DataFrame]:
        places, line = sorted(set(columns.values())), self.top + 1
        with opened(self.path, MAX_UNPACKED_MB, data_only=True) as workbook:
            sheet = workbook[self.sheet]
            bar.total = sheet.max_row
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = sheet.iter_rows(min_row=line, max_col=places[-1] + 1)
            while chunk := [[_cell_text(row[place]) for place in places] for row in islice(rows, _CHUNK_SHEET_ROWS)]:
                yield pd.DataFrame(chunk, range(line, line + len(chunk)), places, dtype=object)
                line += len(chunk)
                bar.update(len(chunk))


@contextmanager
def _text_of(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as CSV UTF-8.") from None


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value).strip()
    currency = _FORMAT_CURRENCY.search(cell.number_format or "")
    # A fourth decimal, so that 1.234 is not taken for thousands.
    digits = f"{value}0" if _DOUBTFUL.fullmatch(str(abs(value))) else str(value)
    return f"{digits} {currency[0]}" if currency else digits


def find_table(
    path: Path, is_header: Callable[[set[str]], bool], wanted: str, limits: Limits, hints: Hints | None = None
) -> Source:
    """`is_header` judges a row by its `column_key`s; `wanted` says what it looks for."""
    is_xlsx = path.suffix.lower() in XLSX_SUFFIXES
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".json", ".jsonl", ".gz", ".zip"):
        raise InputError(f"{path}: only CSV and xlsx are read. Unpack it, or save it as one of those.")
    if not path.is_file():
        raise InputError(f"{path}: is not a file. Check the name and folder.")
    most_mb = MAX_XLSX_MB if is_xlsx else limits.csv_mb
    if path.stat().st_size > most_mb * 1e6:
        raise InputError(f"{path}: is over {most_mb:,} MB. Is it the right file? If so, export a shorter period.")
    found = []
    for sheet, separator, rows in _sheet_heads(path, hints and hints.sheet or None) if is_xlsx else _csv_heads(path):
        for top, names in enumerate(rows):
            if is_header({column_key(name) for name in names}):
                if len(names) > MAX_COLUMNS:
                    raise InputError(f"{path}: has over {MAX_COLUMNS:,} columns. Delete those that are not needed.")
                title = " ".join(cell for row in rows[:top] for cell in row)
                day_first = hints.day_first if hints else None
                found.append(Source(path, names, top, limits, hints, separator, sheet, title, day_first))
                break
    if not found:
        raise InputError(f"{path}: no line near the top has {wanted}.")
    if is_xlsx and len(found) > 1:
        sheets = " and ".join(shown(each.sheet) for each in found)
        raise InputError(f"{path}: the sheets {sheets} each hold such a table. Choose one with --sheet.")
    return max(found, key=lambda each: len(each.names))


def _csv_heads(path: Path) -> Iterator[tuple[str, str, list[list[str]]]]:
    with _text_of(path) as file:
        lines = file.read(_HEAD_CHARACTERS).split("\n")[:_TITLE_LINES]
    for separator in _SEPARATORS:
        rows = (next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []) for line in lines)
        yield "", separator, [[cell.strip() for cell in row] for row in rows]


def _sheet_heads(path: Path, chosen: str | None) -> Iterator[tuple[str, str, list[list[str]]]]:
    with opened(path, MAX_UNPACKED_MB, data_only=True) as workbook:
        sheets = [sheet for sheet in workbook.worksheets if not chosen or sheet.title.lower() == chosen.lower()]
        if not sheets:
            raise InputError(f"{path}: has no sheet {shown(chosen)}. It has {', '.join(workbook.sheetnames)}.")
        for sheet in sheets:
            sheet.reset_dimensions()
            yield sheet.title, "", [list(map(_cell_text, row)) for row in sheet.iter_rows(max_row=_TITLE_LINES)]


@dataclass(frozen=True)
class Table:
    """Some or all of a source's rows."""

    source: Source
    text: pd.DataFrame  # indexed by line number, under our own column names
    columns: Mapping[str, int]

    def place(self, line: object, column: str) -> str:
        heading = self.source.names[self.columns[column]] if column in self.columns else column
        row = f"sheet {self.source.sheet}, row" if self.source.sheet else "line"
        return f"{self.source.path}, {row} {line}, {heading}"

    def where(self, keep: Any) -> "Table":
        return Table(self.source, self.text[keep], self.columns)

    def each(self, column: str, read: Callable[[str], Any], dtype: type = object) -> pd.Series:
        """`read` is asked once about each distinct value."""
        codes, distinct = pd.factorize(self.text[column].to_numpy())
        values: np.ndarray = np.array([read(text.strip()) for text in distinct], dtype=dtype)
        return pd.Series(values[codes], self.text.index, dtype=dtype)

    def refuse(self, column: str, is_bad: Any, problem: str) -> None:
        for line in self.text.index[is_bad]:
            raise InputError(f"{self.place(line, column)}: {shown(self.text[column][line])} {problem}")

    def numbers(self, column: str, quantity: Quantity, money: bool = False) -> pd.Series:
        """NaN where blank. Only `money` may carry a currency's sign, which the caller must look at."""
        seen = self.source.marks.setdefault(column, set())
        doubtful: set[str] = set()

        def read(text: str) -> float:
            by_point, by_comma = _readings(text, money)
            if by_point != by_comma and text.lower() not in _NO_VALUE:
                if np.inf not in (by_point, by_comma):
                    doubtful.add(text)
                else:
                    seen.add("." if by_comma == np.inf else ",")
            return by_comma if by_point == np.inf else by_point

        numbers = self.each(column, read, float)
        if doubtful:
            by_comma = self._decimal_mark(column, quantity, doubtful, money) == ","
            chosen = self.each(column, lambda text: _readings(text, money)[by_comma] if text in doubtful else np.nan)
            numbers = chosen.astype(float).fillna(numbers)
        with np.errstate(invalid="ignore"):
            self.refuse(column, numbers.notna() & ~quantity.accepts(numbers), f"is not {quantity.advice}")
        return numbers

    def _decimal_mark(self, column: str, quantity: Quantity, doubtful: set[str], money: bool) -> str:
        """For 1.234 and 1,234: by the user's word, the rest of the column, the kind of number, or the other columns."""
        source = self.source
        if source.hints and source.hints.decimal_mark:
            return source.hints.decimal_mark
        own, used = source.marks[column], {"." if "." in text else "," for text in doubtful}
        if len(own) == 1:
            return min(own)
        if not own and len(used) == 1:
            (mark,), others = used, self._marks_beside(column)
            if mark == "," and source.separator in ",":
                if "," not in others:
                    return "."
            elif quantity.whole and any(_readings(text, money)[mark == ","] % 1 for text in doubtful):
                return "." if mark == "," else ","
            if others == {mark} and not quantity.whole:
                return mark
            if mark == "." == min(others, default=".") and source.separator == "," and not quantity.runs_to_thousands:
                return "."
        flag = ", or say which is the decimal mark with --decimal point or --decimal comma" if source.hints else ""
        problem = f"can be read two ways. Save the file without thousands separators{flag}."
        self.refuse(column, self.each(column, doubtful.__contains__, bool), problem)
        raise AssertionError("a doubtful value is in the column")

    def _marks_beside(self, column: str) -> set[str]:
        cells = pd.unique(self.text.drop(columns=column).to_numpy().ravel())
        pairs = (_readings(cell.strip(), True) for cell in cells if "." in cell or "," in cell)
        return {"." if comma == np.inf else "," for point, comma in pairs if (point == np.inf) != (comma == np.inf)}

    def times(self, column: str, months: bool = False) -> pd.Series:
        """In UTC where a time has a zone. With `months`, the day is optional, and a midnight stays on its day."""
        text = self.text[column]
        times = pd.Series(pd.NaT, text.index, "datetime64[us]")
        if len(text) and re.fullmatch(r"\d{5,}([.,]\d+)?", text.iloc[0].strip()):
            times = _numbered_times(text, months)
        elif not months:
            times = _iso_times(text)
        if times.isna().any():
            rest = self.where(times.isna())
            spelled = rest.each(column, lambda each: _iso(each, rest._is_day_first(column, each), months))
            times = times.fillna(_iso_times(spelled)).fillna(_numbered_times(rest.text[column], months))
        example = "a month from 2000 to 2099, such as 2027-02" if months else "a time such as 2027-02-15 14:30:00"
        is_known = times.between(pd.Timestamp(Month.first), pd.Timestamp(Month.last) + pd.Timedelta(days=1))
        self.refuse(column, ~is_known, f"is not {example}.")
        return times

    def _is_day_first(self, column: str, text: str) -> bool:
        source = self.source
        if source.day_first is None and (parts := _DAY_AND_MONTH.match(text)) and int(parts[1]) != int(parts[2]):
            # The day that settles it may be anywhere in the file.
            for chunk in source.chunks({column: self.columns[column]}):
                for start in pd.unique(np.array([each[:11] for each in chunk.text[column].to_numpy()], dtype=object)):
                    if (found := _DAY_AND_MONTH.match(start)) and max(int(found[1]), int(found[2])) > 12:
                        source.day_first = int(found[1]) > 12
                        return source.day_first
            problem = "could have the day or the month first. Say which with --dates day-first or --dates month-first."
            self.refuse(column, self.each(column, text.__eq__, bool), problem)
        return bool(source.day_first)


def _readings(text: str, money: bool) -> tuple[float, float]:
    """With a decimal point, and with a decimal comma: infinite where it cannot be so read, NaN for a blank."""
    if text.isascii() and text.isdigit():
        return (float(text),) * 2
    if text.lower() in _NO_VALUE:
        return (np.nan,) * 2
    if money and (text := _CURRENCY.sub("", text, count=1).strip()) in ("-", "–"):  # Excel's accounting zero
        return 0.0, 0.0
    text = _GROUPING.sub("", text).replace("−", "-")
    negative = re.fullmatch(r"\((.*)\)|-(.*)|(.*)-", text)
    digits = (negative[negative.lastindex or 0] if negative else text.removeprefix("+")).strip()
    by_point, by_comma = (
        float(digits.replace(other, "").replace(mark, ".")) * (-1 if negative else 1)
        if _BY_DECIMAL_MARK[mark].fullmatch(digits)
        else np.inf
        for mark, other in (".,", ",.")
    )
    return by_point, by_comma


def _iso_times(text: pd.Series) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        times = pd.to_datetime(text.mask(text.isin(["now", "today"])), format="ISO8601", utc=True, errors="coerce")
    return times.dt.tz_localize(None).astype("datetime64[us]")


def _numbered_times(text: pd.Series, months: bool) -> pd.Series:
    """Unix time in any unit from seconds to nanoseconds, Excel's count of days, or digits such as 20270215."""
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    if numbers.isna().any():
        numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    seconds = pd.Series(np.nan, text.index)
    for reading in (*(numbers / 1000**power for power in range(4)), ((numbers - _EXCEL_1970) * _S_PER_DAY).round(2)):
        seconds = seconds.fillna(reading.where(reading.between(*_EPOCH_S)))
    times = pd.to_datetime((seconds * 1e3).round(), unit="ms").astype("datetime64[us]")
    for spelling, digits in (("%Y%m%d", 8), ("%Y%m%d%H%M%S", 14), *[("%Y%m", 6)] * months):
        packed = times.isna() & numbers.between(2 * 10 ** (digits - 1), 2.1 * 10 ** (digits - 1))
        if packed.any():
            times = times.fillna(pd.to_datetime(text[packed], format=spelling, errors="coerce"))
    return times


def _iso(text: str, day_first: bool, months: bool) -> str:
    """Empty if `text` is no date."""
    clock = _CLOCK.fullmatch(text) if len(text) < 60 else None
    day = _day(clock[1] if clock else text, day_first, months)
    if not day or not clock or (months and not int(clock[2] + clock[3])):
        return day
    _, hour, minute, second, half, zone = clock.groups("")
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return f"{day}T{hours:02}:{minute}{second.replace(',', '.')}{zone}"


@lru_cache(maxsize=4096)
def _day(text: str, day_first: bool, months: bool) -> str:
    if parts := _DAY_AND_MONTH.fullmatch(text):
        day, month = (parts[1], parts[2]) if day_first else (parts[2], parts[1])
        with suppress(ValueError):
            return date(int(parts[3].rjust(3, "0").rjust(4, "2")), int(month), int(day)).isoformat()
        return ""
    words = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)|[-/.,']", " ", text[:60].lower())
    plain = " ".join(word[:3] if word.isalpha() else word for word in words.split())
    for spelling in (*_MONTH_SPELLINGS * months, *_DAY_SPELLINGS):
        with suppress(ValueError):
            return datetime.strptime(plain, spelling).date().isoformat()
    return ""


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """The whole of a small table whose columns have fixed names."""
    keys = {name: column_key(name) for name in (*required, *optional)}
    wanted = f"the columns {', '.join(required)}"
    source = find_table(path, {keys[name] for name in required}.issubset, wanted, Limits(csv_mb=50, rows=1_000_000))
    columns = {name: place for name, key in keys.items() if (place := source.column([key])) is not None}
    text = pd.concat([pd.DataFrame(columns=list(columns)), *(chunk.text for chunk in source.chunks(columns))])
    return Table(source, text.map(str.strip).astype(str), columns)
