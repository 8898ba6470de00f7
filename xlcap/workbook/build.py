"""The sheets, put together."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..plan.plan import Plan
from ..saving import check_writable, save
from .cache import saved_with_values
from .layout import Book
from .sheets import about, catalogue, examples, inputs, sizing, summary, training, what_if, workings

TITLES = ("Summary", "Inputs", "Sizing", "What-if", "Training", "Examples", "Workings", "Catalogue", "About")


@np.errstate(all="ignore")  # the side of a `pick` that is not taken may divide by zero
def workbook_bytes(plan: Plan) -> bytes:
    book = Book(TITLES)
    book.workbook.properties.creator = "xlcap"
    # Written in the order in which they feed each other, not the order of their tabs.
    entries = inputs.write(book["Inputs"], plan)
    catalogue.write(book["Catalogue"])
    cells = sizing.write(book["Sizing"], entries)
    workings.begin(book["Workings"])
    sweep = what_if.write(book["What-if"], book["Workings"], cells)
    training.write(book["Training"], entries)
    examples.write(book["Examples"], book["Workings"])
    summary.write(book["Summary"], cells, sweep)
    about.write(book["About"])
    catalogue.write_constants(book["Catalogue"])
    return saved_with_values(book.workbook, {})


def write_workbook(plan: Plan, path: Path | str, replace: bool = False) -> None:
    path = Path(path)
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path}: a workbook's name must end in .xlsx.")
    check_writable(path, replace)
    save(path, workbook_bytes(plan), replace)
