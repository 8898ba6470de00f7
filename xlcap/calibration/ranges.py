"""Fitting the range to errors on rows that the time constants never saw."""

import numpy as np
import pandas as pd

from ..sizing.fit_constants import RANGE_CONSTANTS
from ..sizing.rate_range import range_width
from .times import BUSY_CONCURRENCY

_TAIL = 0.1  # beyond each end
_GROWTHS = np.arange(0, 1.21, 0.05)
_EXPERT_DOUBTS = np.arange(1, 2.01, 0.1)


def fit_range(asked: pd.DataFrame) -> dict[str, float]:
    """The narrowest range, by the usual interval score, that leaves a tenth of the rows beyond each end."""
    rows = asked[(asked.concurrency >= BUSY_CONCURRENCY) & asked.output_tok_s.notna()]
    rows = rows.assign(surprise=np.log(rows.output_tok_s / rows.said_output_tokens_per_s))
    untested, tested = (rows[(rows.tested == each) & rows.surprise.notna()] for each in (False, True))
    if len(untested) < 1 / _TAIL:
        return {each.name: each.prior for each in RANGE_CONSTANTS}
    # A refusal is a miss too, and always on the high side.
    refused = rows.surprise[~rows.tested].isna().mean()
    options = []
    for expert_doubt in _EXPERT_DOUBTS:
        doubt = np.where(untested.has_experts, expert_doubt, 1) * untested.doubt.to_numpy()
        low = _best_end(-untested.surprise.to_numpy(), doubt, untested.said_downward_leverage.to_numpy(), _TAIL)
        high = _best_end(
            untested.surprise.to_numpy(),
            doubt,
            untested.said_upward_leverage.to_numpy(),
            max(_TAIL / 2, _TAIL - refused),
        )
        options.append((low[0] + high[0], expert_doubt, *low[1:], *high[1:]))
    _, expert_doubt, low_width, low_growth, high_width, high_growth = min(options)
    doubt = np.where(tested.has_experts, expert_doubt, 1)
    needed = np.maximum(
        -tested.surprise / range_width(low_width, doubt, tested.said_downward_leverage, low_growth),
        tested.surprise / range_width(high_width, doubt, tested.said_upward_leverage, high_growth),
    )
    return {
        "low_width": low_width,
        "low_growth": low_growth,
        "high_width": high_width,
        "high_growth": high_growth,
        "expert_doubt": expert_doubt,
        "tested_doubt": min(1, np.quantile(needed, 1 - 2 * _TAIL)) if len(tested) else 1,
    }


def _best_end(beyond: np.ndarray, doubt: np.ndarray, leverage: np.ndarray, tail: float) -> tuple[float, float, float]:
    """The score, width and growth of one end."""
    options = []
    for growth in _GROWTHS:
        shape = range_width(1, doubt, leverage, growth)
        width = max(0, np.quantile(beyond / shape, 1 - tail))
        options.append((np.mean(width * shape + np.maximum(0, beyond - width * shape) / _TAIL), width, growth))
    return min(options)
