"""The `prices` argument: GPUs and what an hour of each costs."""

import re
from itertools import islice
from typing import Any

import numpy as np

from ..catalog import GPUS, median_price
from ..catalog.describe import as_cells
from ..errors import InputError
from ..quantities import GPU_HOUR_PRICE, is_blank, shown

MAX_PRICES = 100
# No digits but a year's, so that a misspelt GPU beside a badly typed price is not taken for a header.
_HEADING = re.compile(r"\D+(20\d\d\D*)?")


def list_prices() -> list[tuple[str, float]]:
    """Each GPU that has a median on-demand price, in the catalogue's order."""
    return [(gpu, price) for gpu in GPUS.records if (price := median_price(gpu)) is not None]


def read_prices(value: Any) -> list[tuple[str, float]]:
    """A GPU may come twice, as from two providers. One without a price is left out."""
    if is_blank(value):
        return list_prices()
    filled = (row for row in enumerate(_rows(value), 1) if not all(map(_is_empty, row[1])))
    rows = list(islice(filled, MAX_PRICES + 2))
    if not rows and len(value):  # a range that has yet to be filled in
        return list_prices()
    if rows and not hasattr(value, "keys") and _is_header(*rows[0][1]):
        del rows[0]
    if len(rows) > MAX_PRICES:
        raise InputError(f"prices: has more than {MAX_PRICES} rows. Select fewer.")
    named = [(GPUS.names.parse(f"prices row {number}", name), price) for number, (name, price) in rows]
    prices = [(gpu, GPU_HOUR_PRICE.parse(f"prices {gpu}", price)) for gpu, price in named if not _is_empty(price)]
    if not prices:
        raise InputError("prices: no GPU has a price. Fill one in, or leave prices out for the list prices.")
    return prices


def _rows(value: Any) -> Any:
    if hasattr(value, "keys") and getattr(value, "ndim", 1) == 1:
        return value.items()
    table = np.atleast_2d(as_cells("prices", value))
    if table.ndim != 2 or table.shape[1] != 2:
        what = shown(value) if table.size == 1 else "this range"
        raise InputError(f"prices: {what} is not two columns. Give GPU names, with the price per GPU-hour beside each.")
    return table.tolist()


def _is_empty(cell: Any) -> bool:
    return is_blank(cell) or (isinstance(cell, float) and np.isnan(cell))


def _is_header(name: Any, price: Any) -> bool:
    return not GPUS.names.get(name) and isinstance(price, str) and bool(_HEADING.fullmatch(price))
