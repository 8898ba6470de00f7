"""All the finance tables, in the order in which they feed each other."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import api, budget, chargeback, ownership, sensitivity, variance
from .forecast import write_forecast
from .pages import Cells, Page, Resize

# Each page is one run of tables. A sheet may show two, the later one on top.
PAGES = (
    "workings",
    "months",
    "periods",
    "workloads",
    "unit costs",
    "api",
    "options",
    "verdict",
    "sensitivity",
    "scenarios",
    "actuals",
    "walk",
)
# What a workbook publishes as out_<name>, and `xlcap plan --json` under the same names.
FINANCE_OUTPUTS = (
    "budget_12m",
    *(f"budget_12m_{name}" for name in ("low", "high", "reported", "gpu_hours", "gpu_cost")),
    *(f"break_even_{name}" for name in ("first", "lasting", "first_month", "lasting_month")),
    *("self_hosted_per_month", "api_per_month", "self_hosted_12m", "api_12m", "split_12m"),
    *(f"unit_cost_{name}" for name in ("flat_out", "gpus_only", "all_in", "all_tokens", "per_request", "per_user")),
    *(f"{option}_{name}" for option in ownership.OPTIONS for name in ("cash", "present_cost")),
    *("commit_break_even_use", "buy_break_even_use", "buy_payback_month"),
    *("variance_gap", "variance_hours", "variance_price", "variance_rows_left_out"),
)


def write_statements(
    pages: Mapping[str, Page],
    plan: Cells,
    workloads: Sequence[Cells],
    scenarios: Sequence[Cells],
    actuals: Sequence[Cells],
    resize: Resize,
) -> dict[str, Any]:
    forecast = write_forecast(pages["workings"], plan, workloads)
    months = budget.write_months(pages["months"], forecast)
    results = budget.write_periods(pages["periods"], forecast, months)
    shares = chargeback.write_shares(forecast)
    chargeback.write_chargeback(pages["workloads"], forecast, shares)
    results |= chargeback.write_unit_costs(pages["unit costs"], forecast, shares, months, results)
    results |= api.write_api(pages["api"], forecast, shares)
    results |= ownership.write_ownership(pages["options"], forecast, months["gpus"])
    results |= ownership.write_verdict(pages["verdict"], results)
    results |= sensitivity.write_tornado(pages["sensitivity"], forecast, resize, results, shares["gpu_cost"][0])
    sensitivity.write_scenarios(pages["scenarios"], forecast, results, scenarios)
    compared = variance.write_by_month(pages["actuals"], forecast, months, actuals)
    results |= variance.write_walk(pages["walk"], forecast, resize, compared, shares["share"][0])
    return results | {
        "forecast": forecast,
        "months": months,
        "has_budget": forecast.has_budget,
        "budget_has_range": forecast.has_range,
    }
