"""Spreadsheet formulas as Python objects, so that the sizing code can write them."""

from .expression import Formula, Name, Ref, call, join, sentence

__all__ = ["Formula", "Name", "Ref", "call", "join", "sentence"]
