"""How far answers are from measurements. A refusal counts as an error of 100% and as outside the range."""

from functools import partial

import pandas as pd

from .times import busy_rows


def errors(said: pd.Series, measured: pd.Series) -> pd.Series:
    return (said / measured - 1).abs().fillna(1)


def _typical(said: pd.Series, measured: pd.Series) -> str:
    error = errors(said, measured)
    return f"{error.median():.1%} / {error.quantile(0.9):.1%}" if len(error) else "no rows"


def _held(rows: pd.DataFrame) -> str:
    if "said_requests_per_s_low" not in rows or rows.empty:
        return "no range"
    low, high = rows.said_requests_per_s_low, rows.said_requests_per_s_high
    share = (rows.output_tok_s / rows.output_tokens).between(low, high).mean()
    return f"{share:.0%}, high ÷ low {(high / low).median():.2f}"


def asked_at(asked: pd.DataFrame, held_to: str, tested: bool = False, busy: bool = False) -> pd.DataFrame:
    chosen = asked[(asked.held_to == held_to) & (asked.tested == tested)]
    return busy_rows(chosen) if busy else chosen


def scores(asked: pd.DataFrame) -> dict[str, str]:
    rows = partial(asked_at, asked)
    plain, corrected = rows("concurrency"), rows("concurrency", tested=True)
    busy, busy_corrected = rows("latency", busy=True), rows("latency", tested=True, busy=True)
    return {
        "TPOT at a given concurrency": _typical(plain.said_tpot_ms, plain.tpot_ms),
        "Throughput at a latency target": _typical(busy.said_output_tokens_per_s, busy.output_tok_s),
        "TPOT, given one load-test point": _typical(corrected.said_tpot_ms, corrected.tpot_ms),
        "Throughput, given one load-test point": _typical(
            busy_corrected.said_output_tokens_per_s, busy_corrected.output_tok_s
        ),
        "Inside the range, at a latency target": _held(busy),
        "Inside the range, at a given concurrency": _held(rows("concurrency", busy=True)),
        "Inside the range, given one load-test point": _held(busy_corrected),
    }


def score_table(columns: dict[str, pd.DataFrame]) -> str:
    """As Markdown. Errors are median / 90th percentile."""
    table = pd.DataFrame({title: scores(asked) for title, asked in columns.items()})
    rows = [["", *table.columns], ["---"] * (len(columns) + 1), *table.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
