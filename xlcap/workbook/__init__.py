"""The planning workbook: layout and styles here, one file per sheet in `sheets`."""

from .build import workbook_bytes, write_workbook

__all__ = ["workbook_bytes", "write_workbook"]
