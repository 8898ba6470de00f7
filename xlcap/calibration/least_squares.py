"""Reweighted Gauss-Newton in the logarithms of positive constants, each pulled toward a prior."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

_NUDGE, _LONGEST_STEP, _SETTLED, _MOST_ROUNDS = 1e-5, 0.5, 1e-3, 40


def robust_fit(
    errors_of: Callable[[dict[Any, Any]], np.ndarray],
    weigh: Callable[[dict[Any, float], np.ndarray], tuple[Any, Any]],
    priors: Mapping[Any, tuple[float, float]],
    pull: float,
) -> dict[Any, float]:
    """`priors` has each constant's likely value and the spread of its logarithm.

    `errors_of` gets each constant as a column of trials. `weigh` gives each error's weight and its aim.
    """
    start, spreads = (
        np.log([value for value, _ in priors.values()]),
        np.array([spread for _, spread in priors.values()]),
    )
    logs, stiffness = start.copy(), (pull / spreads) ** 2
    nudges = np.vstack([np.zeros(len(logs)), np.eye(len(logs)) * _NUDGE])
    for _ in range(_MOST_ROUNDS):
        errors = errors_of(dict(zip(priors, np.exp(logs + nudges).T[:, :, None], strict=True)))
        slopes = (errors[1:] - errors[0]) / _NUDGE
        weights, aims = weigh(dict(zip(priors, np.exp(logs), strict=True)), errors[0])
        gradient = slopes @ (weights * (errors[0] - aims)) + stiffness * (logs - start)
        step = np.linalg.solve((slopes * weights) @ slopes.T + np.diag(stiffness), gradient)
        logs -= step * min(1, _LONGEST_STEP / max(abs(step).max(), _SETTLED))
        if abs(step).max() < _SETTLED:
            break
    return dict(zip(priors, np.exp(logs).tolist(), strict=True))
