"""Summary: the answer on one page."""

from typing import Any

from ...formula import Ref, call, sentence
from ...sizing.arithmetic import is_set, pick
from ..chains import Cells
from ..layout import Sheet, span
from ..styles import with_unit
from .what_if import chart_sweep


def write(sheet: Sheet, cells: Cells, sweep: tuple[Ref, Ref]) -> None:
    sheet.begin(
        "What will this model cost to run?",
        "Change the yellow cells on Inputs, and everything here follows.",
        [36, 17, 58],
        portrait=True,
    )
    sheet.worksheet.page_setup.fitToHeight = 1

    def say(template: str, otherwise: Any = "") -> Any:
        return pick(cells["has_plan"], sentence(template, cells), otherwise)

    sheet.line(
        say(
            "{model} needs {gpus:,.0f} × {gpu}, about ${gpu_cost_per_month:,.0f} a month.",
            "There is no plan yet: the red line above says why.",
        ),
        "headline",
    )
    sheet.line(
        say(
            "That carries {peak_rps:,.1f} requests a second at peak, with {prompt_tokens:,.0f} tokens in and "
            "{output_tokens:,.0f} out, at {tpot_target_ms:,.0f} ms a token or faster.",
            cells["fix"],
        )
    )
    sheet.line(pick(cells["has_plan"], _what_decided(cells), ""))

    sheet.section("The figures")
    sheet.figure(
        "GPUs",
        cells["gpus"],
        with_unit("GPUs"),
        say("Replicas (running copies of the model): {replicas:,.0f}. GPUs in each: {gpus_per_replica:,.0f}."),
        key=True,
    )
    sheet.figure(
        "GPU cost a month",
        cells["gpu_cost_per_month"],
        "money",
        say("Left on for 730 hours at ${gpu_hour_price:,.2f} per GPU-hour."),
        key=True,
    )
    sheet.figure(
        "Cost per million tokens",
        cells["cost_per_mtok"],
        "unit money",
        "Basis: GPUs only, output tokens, the whole fleet at peak load.",
        key=True,
    )
    sheet.figure(
        "Rate of one replica",
        cells["replica_rps"],
        with_unit("req/s", 2),
        pick(is_set(cells["measured_rps"]), "Measured.", "Estimated."),
    )

    sheet.section("How far to trust it")
    sheet.line(
        pick(
            is_set(cells["measured_rps"]),
            "The rate of a replica is your own measurement, so this is as good as that load test.",
            "This is the first-order (textbook) estimate. Real servers are often 2 or more times slower: get a "
            "load test.",
        )
    )
    for caution in _first_cautions(cells["cautions"]):
        sheet.line(caution, "warning")
    chart_sweep(sheet, sweep)


def _what_decided(cells: Cells) -> Any:
    latency = (
        "Speed decided it: a replica has room for {memory_cap:,.0f} requests at once, but only {latency_cap:,.0f} "
        "stay fast enough."
    )
    memory = (
        "Memory decided it: a replica has room for only {memory_cap:,.0f} requests at once; {latency_cap:,.0f} "
        "would be fast enough."
    )
    capped = sentence("Your own limit decided it: {smallest_cap:,.0f} requests at once on a replica.", cells)
    estimated = pick(
        cells["limited_by"] == "latency",
        sentence(latency, cells),
        pick(cells["limited_by"] == "memory", sentence(memory, cells), capped),
    )
    return pick(
        is_set(cells["measured_rps"]),
        sentence("Your load test decided it: one replica serves {replica_rps:,.2f} requests a second.", cells),
        estimated,
    )


def _first_cautions(cautions: list[tuple[Any, Any]]) -> list[Any]:
    """The first caution that holds, and the last. Sizing lists them all."""
    first, last = "", ""
    for holds, message in reversed(cautions):
        first = pick(holds, message, first)
    for holds, message in cautions:
        last = pick(holds, message, last)
    how_many = call("SUM", span([holds for holds, _ in cautions]))
    return [first, pick(how_many > 1, last, ""), pick(how_many > 2, "There are more notes at the foot of Sizing.", "")]
