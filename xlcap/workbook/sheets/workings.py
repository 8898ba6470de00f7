"""Workings: the Sizing chain again, a column for each alternative that other sheets show."""

from ..layout import Sheet


def begin(sheet: Sheet) -> None:
    purpose = (
        "For auditors: the rows of Sizing, repeated for each alternative. A row that does not change is read from "
        "Sizing."
    )
    sheet.begin("Workings", purpose, [44, 11, *[16] * 80], freeze="C4")
