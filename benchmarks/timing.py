"""What the benchmarks share: a way of timing that bears a busy machine, and the rows that they time."""

import os
import platform
import time
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

ROWS = 100_000
DENSE, EXPERTS = "Qwen3-32B", "Qwen3-30B-A3B"
GPU, GPUS = "H100", 2

Timer = Callable[[], float]  # runs something and returns its seconds


def cpu_seconds(work: Callable[[], object], calls: int = 1) -> float:
    start = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - start) / calls


def timer(work: Callable[[], object], calls: int = 1) -> Timer:
    return partial(cpu_seconds, work, calls)


def least_seconds(timers: Mapping[str, Timer], rounds: int) -> dict[str, float]:
    """The contestants take turns, and each keeps its best round: other load only ever adds time."""
    times = [[run() for run in timers.values()] for _ in range(rounds)]
    return dict(zip(timers, map(min, zip(*times, strict=True)), strict=True))


def workloads(rows: int) -> list[np.ndarray]:
    """Columns of prompt tokens, output tokens and TPOT targets, which differ in every row."""
    random = np.random.default_rng(0)
    return [random.uniform(low, high, rows).round() for low, high in ((100, 8000), (50, 1000), (20, 100))]


def machine() -> str:
    return f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} CPUs"
