"""What running or training a language model will cost."""

from .errors import ImpossiblePlanError, InputError, XlcapError
from .frames import tables
from .functions import (
    break_even,
    capacity,
    cheapest,
    cost_per_mtok,
    gpu_info,
    kv_bytes,
    model_info,
    replicas,
    step_time,
    train_days,
)

__version__ = "0.1.0"
__all__ = [
    "ImpossiblePlanError",
    "InputError",
    "XlcapError",
    "break_even",
    "capacity",
    "cheapest",
    "cost_per_mtok",
    "gpu_info",
    "kv_bytes",
    "model_info",
    "replicas",
    "step_time",
    "tables",
    "train_days",
]
