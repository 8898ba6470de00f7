"""`xlcap refit`."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from ..errors import InputError, XlcapError
from ..saving import check_writable, save
from .measurements import read_measurements
from .refit import cross_validated, fit_file, refit
from .scores import score_table
from .trials import trials

_PAIRS, _MODELS, _FIRST_ORDER = "Pairs left out", "Models left out", "First-order"


def refit_and_report(measurements: Path, output: Path, replace: bool, with_scores: bool, plot: Path | None) -> str:
    _check_outputs(output, plot, replace)
    closed, offline, notes = read_measurements(measurements)
    files = {output: fit_file(refit(output.stem, closed, offline), pd.concat([closed, offline]))}
    notes.append(
        f"Fitted to {len(closed):,} closed-loop rows of {closed.model.nunique()} models and {closed.pair.nunique()} "
        f"(model, GPU) pairs, and {len(offline):,} offline rows."
    )
    if with_scores or plot:
        asked = {_FIRST_ORDER: trials(closed, None), _PAIRS: cross_validated(closed, offline, "pair")}
    if with_scores:
        table = score_table(asked | {_MODELS: cross_validated(closed, offline, "model")})
        notes += ["", "Errors are median / 90th percentile.", table, ""]
    if plot:
        from .plot import plot_png

        files[plot] = plot_png({"First-order": asked[_FIRST_ORDER], "Calibrated, pairs left out": asked[_PAIRS]})
    for path, content in files.items():
        save(path, content, replace)
    return "\n".join([*notes, *(f"Wrote {path}" for path in files)])


def _check_outputs(output: Path, plot: Path | None, replace: bool) -> None:
    """Before the slow part."""
    for path, option, suffix in ((output, "-o", ".json"), (plot, "--plot", ".png")):
        if path:
            if path.suffix.lower() != suffix:
                raise InputError(f"{option}: {path} needs a name that ends in {suffix}.")
            check_writable(path, replace)
    if plot and not find_spec("matplotlib"):
        raise XlcapError("--plot needs matplotlib. Run `pip install matplotlib`, or leave --plot out.")
