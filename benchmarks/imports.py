"""Time importing xlcap.udfs after xlwings, in fresh interpreters."""

import os
import subprocess
import sys
import tempfile

from timing import machine

ROUNDS = 9
PROGRAM = """
import sys
from time import process_time

sys.modules["matplotlib"] = None  # xlwings imports it where it is installed, but xlcap does not install it
start = process_time()
import xlwings
middle = process_time()
import xlcap.udfs
print(middle - start, process_time() - middle)
"""


def import_seconds(bytecode_folder: str) -> list[float]:
    # Both get cached bytecode, as after pip, even in a checkout that is set to write none.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode_folder, "PYTHONDONTWRITEBYTECODE": ""}
    return list(map(float, subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment).split()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        xlwings_s, udfs_s = map(min, zip(*(import_seconds(folder) for _ in range(ROUNDS)), strict=True))
    print(f"CPU time, best of {ROUNDS}; {machine()}")
    print(
        f"xlwings {xlwings_s * 1e3:.0f} ms; xlcap.udfs adds {udfs_s * 1e3:.0f} ms, {udfs_s / xlwings_s:.1%} (at most "
        "20%)"
    )


if __name__ == "__main__":
    main()
