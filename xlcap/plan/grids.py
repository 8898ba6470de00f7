"""The inputs that come as tables."""

from dataclasses import replace

from .. import quantities as q
from ..sizing.months import BUDGET_MONTHS
from .finance_inputs import GPU_HOURS, MULTIPLE
from .inputs import INPUTS
from .kinds import Grid, Input, Month, Text

# What a further workload takes from the main one where its own cell is blank.
AS_MAIN_IF_BLANK = ("average_load", "monthly_growth", "target_utilization", "spares")
# These describe the main workload's requests or its replica, so a further workload has none.
MAIN_ONLY = ("ttft_ms", "max_context_tokens", "prefix_cache_hit", "max_concurrency")


def _like(key: str, note: str = "Required") -> Input:
    return replace(INPUTS[key], default=None, note=note)


def _optional(key: str, label: str, unit: str, kind: q.Quantity | Text | Month, note: str) -> Input:
    return Input(key, label, unit, kind, None, note)


_REQUIRED = ("model", "gpu", "gpus_per_replica", "peak_rps", "prompt_tokens", "output_tokens", "tpot_ms")
WORKLOADS = Grid(
    "workloads",
    "Further workloads",
    "The main workload is on Inputs. Each row here gets a fleet of its own, and joins the budget.",
    (
        _optional("name", "Name", "", Text(40), "Required"),
        *map(_like, _REQUIRED),
        _optional("owner", "Owner", "", Text(40), "Blank: its name"),
        _like("weight_dtype", "Blank: as published"),
        _like("kv_dtype", "Blank: BF16"),
        _like("gpu_hour_price", "Blank: as main for its GPU, else list"),
        _like("measured_rps", "Blank: estimated"),
        *(_like(key, "Blank: as main") for key in AS_MAIN_IF_BLANK),
        _like("scaling", "Blank: left on"),
    ),
    rows=9,
    row_word="Workload",
    first_number=2,
    required=("name", *_REQUIRED),
)
SCENARIOS = Grid(
    "scenarios",
    "Scenarios",
    "Shown side by side on Sensitivity. They apply to every workload. These three are illustrative.",
    (
        _optional("name", "Name", "", Text(40), ""),
        _optional("traffic", "Traffic", "share", MULTIPLE, "100% is the plan"),
        _optional("more_growth", "More growth a month", "change", q.share(-0.3, 0.3), "In points"),
        _optional("gpu_price", "GPU price", "share", MULTIPLE, "100% is the plan"),
        _optional("speed", "Server speed", "share", MULTIPLE, "Likewise"),
        _optional("fixed_cost", "Fixed costs", "share", MULTIPLE, "Likewise"),
    ),
    rows=3,
    row_word="Scenario",
    default=(
        {"name": "Slow uptake", "traffic": 0.6},
        {"name": "Fast uptake", "traffic": 1.5, "more_growth": 0.04, "fixed_cost": 1.2},
        {"name": "Dear and slow", "gpu_price": 1.5, "speed": 0.75},
    ),
)
ACTUALS = Grid(
    "actuals",
    "Actuals",
    "One row a month, in dollars, for the Variance sheet. A row counts once it has a GPU cost.",
    (
        _optional("month", "Month", "month", Month(), "Blank: the budget's months in order"),
        _optional("gpu_cost", "GPU cost", "money", q.BILLED_MONEY, "As billed"),
        _optional("gpu_hours", "GPU-hours", "GPU-hours", GPU_HOURS, "Splits hours from price"),
        _optional("fixed_cost", "Fixed costs", "money", q.BILLED_MONEY, "Blank: as planned"),
        _optional("planned_gpu_hours", "Planned GPU-hours", "GPU-hours", GPU_HOURS, "Blank: the Budget's"),
        _optional("planned_gpu_hour_price", "Planned price per GPU-hour", "unit money", q.GPU_HOUR_PRICE, "Likewise"),
    ),
    rows=BUDGET_MONTHS,
    row_word="Actuals row",
)
GRIDS = {grid.key: grid for grid in (WORKLOADS, SCENARIOS, ACTUALS)}
