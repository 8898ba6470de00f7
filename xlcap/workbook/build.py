"""The sheets, put together."""

from pathlib import Path

import numpy as np

from ..calls.declarations import FUNCTIONS
from ..catalog.fits import fit_of
from ..errors import InputError
from ..plan.plan import Plan
from ..saving import check_writable, save
from .cache import saved_with_values
from .lambdas import LAMBDA_FUNCTIONS, define_lambdas
from .layout import Book
from .lookups import methods_with
from .seal import write_seal
from .sheets import (
    about,
    catalogue,
    cheapest,
    estimates,
    examples,
    finance,
    functions,
    inputs,
    sizing,
    summary,
    tables,
    training,
    what_if,
    workings,
)


@np.errstate(all="ignore")  # the side of a `pick` that is not taken may divide by zero
def workbook_bytes(plan: Plan, lambdas: bool = False, udfs: bool = False) -> bytes:
    book = Book(title for title in about.SHEETS if title != "Functions" or lambdas or udfs)
    book.workbook.properties.creator = "xlcap"
    for title, sheet in book.sheets.items():
        sheet.worksheet.sheet_properties.tabColor = about.TAB_COLORS[title]
    # Written in the order in which they feed each other, not the order of their tabs.
    entries = inputs.write(book["Inputs"], plan)
    fit = fit_of(plan["method"])
    catalogue.write(book["Catalogue"], fit)
    cells = sizing.write(book["Sizing"], entries)
    workings.begin(book["Workings"])
    methods = estimates.write_estimates(book["Workings"], cells)
    answers = finance.write(book, cells, tables.write(book["Tables"], plan))
    what_if.write(book["What-if"], book["Workings"], cells)
    cheapest.write(book["Cheapest"], book["Workings"], cells)
    training.write(book["Training"], entries)
    examples.write(book["Examples"], book["Workings"], udfs)
    summary.write(book["Summary"], answers, methods)
    about.write(book["About"], fit.name)
    if lambdas:
        define_lambdas(book, sizing.CHAIN, methods_with(fit))
    if lambdas or udfs:
        functions.write(book["Functions"], FUNCTIONS if udfs else LAMBDA_FUNCTIONS, udfs)
    catalogue.write_constants(book["Catalogue"])
    write_seal(book["About"])
    content = saved_with_values(book.workbook, book.known)
    if udfs:
        from ..addin.build import with_wrappers  # slow to import

        return with_wrappers(content)
    return content


def write_workbook(plan: Plan, path: Path | str, replace: bool = False, lambdas: bool = False) -> None:
    path = Path(path)
    udfs = path.suffix.lower() == ".xlsm"
    if path.suffix.lower() != ".xlsx" and not udfs:
        raise InputError(f"{path}: a workbook's name must end in .xlsx, or in .xlsm for one that calls Python.")
    if udfs and lambdas:
        raise InputError(f"{path}: an .xlsm has the functions already. Drop --lambdas, or name it .xlsx.")
    check_writable(path, replace)
    save(path, workbook_bytes(plan, lambdas, udfs), replace)
