"""A plan: every input of the workbook, checked."""
