"""`xlcap refit`."""

from pathlib import Path

from ..saving import check_writable, save
from .measurements import read_measurements
from .refit import cross_validated, fit_file, refit
from .scores import score_table
from .trials import trials


def refit_and_report(measurements: Path, output: Path, replace: bool, with_scores: bool, plot: Path | None) -> str:
    check_writable(output, replace)
    closed, offline, notes = read_measurements(measurements)
    fit = refit(output.stem, closed, offline)
    save(output, fit_file(fit, f"{len(closed):,} closed-loop and {len(offline):,} offline rows"), replace)
    if with_scores:
        left_out = {
            f"{group.title()}s left out": cross_validated(closed, offline, group) for group in ("pair", "model")
        }
        notes.append(score_table({"First-order": trials(closed, None), **left_out}))
    return "\n".join([*notes, f"Wrote {output}"])
