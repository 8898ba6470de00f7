"""Time the workbook export beside importing pandas and openpyxl, on Linux or macOS.

The two take turns in one run, so their ratio depends little on the machine or its load.
"""

import os
import platform
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROUNDS = 7
MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


class Run(NamedTuple):
    seconds: float
    peak_mib: float


def run_python(*arguments: str) -> Run:
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    pid = os.posix_spawn(sys.executable, [sys.executable, *arguments], os.environ, file_actions=silence)
    _, status, usage = os.wait4(pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"python {' '.join(arguments)} failed")
    return Run(seconds, usage.ru_maxrss * MAXRSS_UNIT_BYTES / 2**20)


def run_both() -> tuple[Run, Run]:
    with tempfile.TemporaryDirectory() as folder:
        export = run_python("-m", "xlcap", "workbook", "-o", str(Path(folder, "plan.xlsx")))
    return export, run_python("-c", "import pandas, openpyxl")


def report(label: str, runs: tuple[Run, ...]) -> float:
    """Print one command's line and return its median time in seconds."""
    times = [run.seconds for run in runs]
    median_s = statistics.median(times)
    peak_mib = max(run.peak_mib for run in runs)
    print(f"{label:<24}{median_s:.2f} s ({min(times):.2f} to {max(times):.2f}), peak {peak_mib:.0f} MiB")
    return median_s


def main() -> None:
    run_both()  # Fills the disk and bytecode caches.
    exports, imports = zip(*(run_both() for _ in range(ROUNDS)), strict=True)
    print(f"Median of {ROUNDS}; Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} CPUs")
    ratio = report("xlcap workbook", exports) / report("import pandas, openpyxl", imports)
    print(f"{'ratio':<24}{ratio:.2f}")


if __name__ == "__main__":
    main()
