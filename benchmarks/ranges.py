"""Time large ranges through xlwings' call path, beside a UDF that returns its argument unchanged."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import xlwings as xw
from timing import DENSE, EXPERTS, GPU, GPUS, ROWS, least_seconds, machine, timer, workloads

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.excel_call import OMITTED, install

ROUNDS = 3


def column(numbers: np.ndarray) -> tuple[tuple[float], ...]:
    """As COM hands over a range."""
    return tuple((number,) for number in numbers.tolist())


def udf_call(module: str, name: str, *cells: Any) -> Callable[[], Any]:
    """Starts where COM does. The tests' `call` would add its own checks of every cell to both sides."""
    arguments = getattr(install(module), name).__xlfunc__["args"]
    padded = (*cells, *[int(OMITTED)] * (len(arguments) - len(cells)))
    return partial(xw.com_server.XLPython().CallUDF, module, name, padded, None, mock.Mock())


def calls(rows: int) -> dict[str, Callable[[], Any]]:
    prompts, outputs, targets = map(column, workloads(rows))
    cases = {
        "REPLICAS": ("REPLICAS", prompts, 2.5),
        "CAPACITY, dense": ("CAPACITY", DENSE, GPU, float(GPUS), prompts, 500.0, 50.0),
        "CAPACITY, experts": ("CAPACITY", EXPERTS, GPU, float(GPUS), prompts, 500.0, 50.0),
        "CAPACITY, three columns": ("CAPACITY", EXPERTS, GPU, float(GPUS), prompts, outputs, targets),
        "CAPACITY, many #NUM!": ("CAPACITY", DENSE, GPU, float(GPUS), column(workloads(rows)[0] * 80), 500.0, 50.0),
    }
    found = {
        "unchanged": udf_call("unchanged", "converted", prompts),
        "unchanged, raw": udf_call("unchanged", "raw", prompts),
    }
    for label, (name, *cells) in cases.items():
        found[f"UDF {label}"] = udf_call("xlcap.udfs", name, *cells)
        found[f"add-in {label}"] = udf_call("xlcap.addin.server", "answer", name, tuple(cells))
    return found


def not_a_com_object(value: object) -> None:
    raise ValueError("not a COM object")


def main() -> None:
    install()
    if sys.platform != "win32":  # The tests' mock would keep every result alive, for the garbage collector to walk.
        xw.com_server.win32com.server.util.unwrap = not_a_com_object
    small, large = calls(ROWS), calls(10 * ROWS)
    timers = {label: timer(call) for label, call in small.items()}
    seconds = least_seconds(timers, 3 * ROUNDS)
    print(f"CPU time; {machine()}")
    print(f"{'':<32}{f'{ROWS:,} rows':>14}{'÷ unchanged (at most 3)':>26}{'ten times the rows (at most 12)':>34}")
    for label, taken_s in seconds.items():
        # Ten small calls against one large, so that both are exposed to other load for as long.
        pair = {"small": timer(small[label], calls=10), "large": timer(large[label])}
        small_s, large_s = least_seconds(pair, ROUNDS).values()
        print(f"{label:<32}{taken_s * 1e3:11.1f} ms{taken_s / seconds['unchanged']:26.2f}{large_s / small_s:34.1f}")


if __name__ == "__main__":
    main()
