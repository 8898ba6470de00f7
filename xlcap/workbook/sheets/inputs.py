"""Inputs: the one sheet that users type into."""

from typing import Any

from openpyxl.styles import Font
from openpyxl.worksheet.datavalidation import DataValidation

from ...catalog import GPUS, MODELS
from ...catalog.facts import DTYPES
from ...catalog.fits import METHODS
from ...catalog.names import Choices
from ...formula import Formula, Name, Ref, call, join, sentence
from ...formula.text import address
from ...plan.inputs import INPUTS, OVERRIDES, SECTIONS, catalogue_of
from ...plan.kinds import Input, Text
from ...plan.plan import Plan
from ...quantities import Quantity
from ...sizing.arithmetic import is_set, pick
from ..chains import unit_word
from ..layout import CROSS, Sheet, span
from ..lookups import FIT_CELLS, column, entry, key_of, matching, row_of
from ..styles import PALE_RED, RED, fill

LABEL, VALUE, SOURCE, CHECK = 1, 2, 5, 6
ENTRY_PROBLEM = Name("entry_problem")
_OWN_NAMES = {"own_model_name": MODELS, "own_gpu_name": GPUS}


def write(sheet: Sheet, plan: Plan) -> dict[str, Any]:
    """Returns every input by its name in the formulas."""
    purpose = "Type only in the yellow cells. Sections 1 and 2 give a first answer; the rest can wait."
    sheet.begin("Inputs", purpose, [38, 24, 17, 66, 26, 44], freeze="A5")
    sheet.row = 4
    sheet.headings("Input", ["Value"], ["Unit", "What it means", "Source and date", "Check"])
    top = sheet.row
    for section in SECTIONS:
        sheet.section(section.title, section.note)
        if section is OVERRIDES:
            sheet.headings("Fact", ["Override", "Catalogue"], ["What it means", "Source and date", "Check"])
        typed = [_write_input(sheet, each, plan, is_override=section is OVERRIDES) for each in section.inputs]
        if section is OVERRIDES:
            overrides = sheet.figure("Overrides in use", call("COUNT", span(typed)), "count")
    _write_first_problem(sheet, top, sheet.row - 1)
    cells: dict[str, Any] = {each.variable or key: Name(each.name) for key, each in INPUTS.items()}
    # Where these two are blank, the Sizing sheet looks them up under their own names.
    cells["chosen_weight_dtype"], cells["quoted_price"] = (
        cells.pop("weight_dtype"),
        cells.pop("gpu_hour_price"),
    )
    return (
        cells
        | FIT_CELLS
        | {
            "entries_ok": Name("entries_ok"),
            "overrides": overrides,
            "model_overrides_apply": True,
            "gpu_overrides_apply": True,
        }
    )


def _write_input(sheet: Sheet, each: Input, plan: Plan, is_override: bool) -> Ref:
    value = plan[each.key]
    source = plan.sources.get(each.key, "Illustrative" if value and isinstance(each.kind, Quantity) else "")
    cell = sheet.add(
        (each.label, "label"),
        (value, "input", _format(each)),
        _catalogue_value(each) if is_override else (unit_word(each.unit), "note"),
        (each.note, "note"),
        (source, "input note"),
        (pick(is_valid(each, Name(each.name)), "", f"{CROSS} needs {advice(each)}"), "problem"),
    )[VALUE - 1]
    sheet.book.name(each.name, cell)
    validate(sheet, each, cell)
    if each.key == "gpu_hour_price":
        sheet.add(("List prices for this GPU", "label"), (None, "number"), (None, "note"), (_price_range(), "note"))
    return cell


def _format(each: Input) -> str:
    """An input must not look rounded, so only shares, money and very large counts get a format."""
    if each.unit in (
        "share",
        "change",
        "money",
        "unit money",
        "parameters",
        "billions",
        "tokens",
        "bytes",
        "month",
    ):
        return {"change": "share"}.get(each.unit, each.unit)
    return "General"


def _catalogue_value(each: Input) -> tuple[Any, ...]:
    name = each.key.removeprefix("override_")
    catalogue = MODELS if any(fact.name == name for fact in MODELS.facts) else GPUS
    word = "" if each.unit in ("count", "parameters") else f'" {each.unit}"'
    shown = '#,##0.0#,,," B"' if each.unit == "parameters" else "#,##0" + word
    return entry(catalogue, name, Name(f"plan_{catalogue.argument}_row")), "number", f'{shown};;"–"'


def _price_range() -> Any:
    row = Name("plan_gpu_row")
    prices = {name: entry(GPUS, name, row) for name in ("lowest_price", "highest_price", "median_price", "price_date")}
    text = (
        "${lowest_price:,.2f} to ${highest_price:,.2f} on demand, median ${median_price:,.2f}, as of {price_date}. "
        "Providers are in the Catalogue."
    )
    return pick(
        prices["highest_price"] > 0,
        sentence(text, prices),
        "No provider in the Catalogue lists it on demand.",
    )


def advice(each: Input) -> str:
    if each.key in _OWN_NAMES:
        return "a name that is not in the Catalogue already."
    return "a method from the list." if each.kind is METHODS else each.kind.advice


def _options(each: Input) -> Name | None:
    catalogue = catalogue_of(each)
    if catalogue:
        return column(catalogue.argument, "name")
    table = "dtype" if each.kind is DTYPES else "method" if each.kind is METHODS else None
    return column(table, "name") if table else None


def is_valid(each: Input, cell: Formula) -> Any:
    """Validation stops typing but not pasting, so each input is also checked by a formula."""
    kind, catalogue, options = each.kind, catalogue_of(each), _options(each)
    if_blank = call("ISBLANK", cell) if each.may_be_blank else False
    if each.key in _OWN_NAMES:
        keys = column(f"{_OWN_NAMES[each.key].argument}_spelling", "key")
        return call("IFERROR", (cell != "") & (matching(keys, key_of(cell), 1) == 1), False)
    if isinstance(kind, Text):
        return ~call("ISERROR", cell)
    if not isinstance(kind, Choices):
        return pick(is_set(cell), kind.accepts(cell), if_blank)
    if catalogue:
        known = row_of(catalogue, cell) > 0
    else:
        known = (
            matching(options, cell, 1) > 0
            if options is not None
            else call("OR", *[cell == name for name in kind.names])
        )
    return call("IFERROR", known | if_blank, False)


def validate(sheet: Sheet, each: Input, cells: Ref) -> None:
    kind, options = each.kind, _options(each)
    rule: dict[str, Any]
    if isinstance(kind, Choices):
        rule = {
            "type": "list",
            "formula1": options.text if options is not None else f'"{",".join(kind.names)}"',
        }
    elif isinstance(kind, Text):
        rule = {"type": "textLength", "operator": "lessThanOrEqual", "formula1": str(kind.longest)}
    else:
        limits = {"formula1": f"{kind.low:.15G}", "formula2": f"{kind.high:.15G}"}
        rule = {"type": "whole" if kind.whole else "decimal", "operator": "between", **limits}
    # With allow_blank, a list given by name accepts any text as soon as the list holds a blank.
    validation = DataValidation(
        **rule,
        allow_blank=not isinstance(kind, Choices),
        showErrorMessage=True,
        errorTitle="xlcap",
        error=f"Give {advice(each)}"[:255],
    )
    validation.add(address(cells, sheet.title).replace("$", ""))
    sheet.worksheet.add_data_validation(validation)


def _write_first_problem(sheet: Sheet, top: int, bottom: int) -> None:
    labels, values, checks = (Ref(sheet.title, top, each, bottom, fixed=True) for each in (LABEL, VALUE, CHECK))
    first_check = address(Ref(sheet.title, top, CHECK), sheet.title)
    sheet.highlight(values, f'LEFT(${first_check},1)="{CROSS}"', fill=fill(PALE_RED), font=Font(color=RED, bold=True))
    sheet.section("Check of this sheet")
    place = sheet.figure(
        "Place of the first problem", call("IFERROR", call("MATCH", f"{CROSS}*", checks, 0), 0), "count"
    )
    sheet.book.name("entries_ok", sheet.figure("Is every entry valid?", pick(place == 0, 1, 0), "yes/no"))
    what = call("SUBSTITUTE", call("INDEX", checks, place), CROSS, "")
    problem = pick(place == 0, "", join("On Inputs, '", call("INDEX", labels, place), "'", what))
    sheet.book.name(ENTRY_PROBLEM.text, sheet.line(problem, "problem"))
