"""The functions as named LAMBDAs, which need no add-in."""

from .names import LAMBDA_FUNCTIONS, define_lambdas

__all__ = ["LAMBDA_FUNCTIONS", "define_lambdas"]
