"""The UDFs that ranges.py measures against."""

import xlwings as xw


@xw.func
def converted(cells):
    """With xlwings' default conversions, as anyone would write it."""
    return cells


@xw.func
@xw.arg("cells", "raw")
@xw.ret("raw")
def raw(cells):
    """With none: it never looks at a cell."""
    return cells
