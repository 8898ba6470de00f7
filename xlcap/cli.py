"""The `xlcap` command."""

import argparse
import gc
import io
import json
import sys
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from . import __version__
from .errors import XlcapError
from .plan.files import read_plan
from .plan.finances import outputs
from .plan.plan import Plan, make_plan
from .plan.report import budget_line, headline, report

# Commands import what only they need as they run, which keeps the others quick to start.


def _plan(options: argparse.Namespace) -> Plan:
    return read_plan(options.plan) if options.plan else make_plan()


def _tell(message: str) -> None:
    print(f"xlcap: {message}", file=sys.stderr)


def workbook(options: argparse.Namespace) -> None:
    """write the planning workbook"""
    from .workbook import write_workbook

    gc.disable()  # nothing here becomes garbage, and looking for it takes a sixth of the time
    plan = _plan(options)
    write_workbook(plan, options.output, replace=options.force, lambdas=options.lambdas)
    print(f"Wrote {options.output}\n{headline(plan)}\n{budget_line(plan)}".rstrip())


def plan(options: argparse.Namespace) -> None:
    """print a plan's sizing chain and verdict"""
    chosen = _plan(options)
    print(json.dumps(outputs(chosen), indent=2, default=str) if options.json else report(chosen))


def compare(options: argparse.Namespace) -> None:
    """rank GPUs and replica sizes by the monthly cost of meeting a plan"""
    from .plan.compare import comparison

    print(comparison(_plan(options)))


def calibrate(options: argparse.Namespace) -> None:
    """print the plan keys that follow from load tests of one replica"""
    from .plan.calibrate import calibration, usable_points

    toml, warnings = calibration(_plan(options), usable_points(options.results, _tell))
    print(toml)
    if not sys.stdout.isatty():  # nobody is reading its comments
        for warning in warnings:
            _tell(f"warning: {warning}")


def refit(options: argparse.Namespace) -> None:
    """fit the calibrated method to a CSV of measured servers, and score it"""
    from .calibration.command import refit_and_report

    print(refit_and_report(options.measurements, options.output, options.force, options.scores, options.plot))


def addin(options: argparse.Namespace) -> None:
    """write the add-in for Excel on Windows, without installing it"""
    from .addin import build
    from .saving import save

    if options.output.suffix.lower() != ".xlam":
        raise XlcapError(f"{options.output}: Excel loads an add-in only if its name ends in .xlam.")
    save(options.output, build.addin(), replace=options.force)
    print(f"Wrote {options.output}\nIt uses the Python that `xlcap install` records on the PC that opens it.")


def install(options: argparse.Namespace) -> None:
    """add the functions to Excel on Windows, for this user"""
    from .addin.install import install

    print(f"Installed {install()}\nRestart Excel and type =REPLICAS(3, 2.23). If it is not 2, run `xlcap doctor`.")


def uninstall(options: argparse.Namespace) -> None:
    """remove what install added"""
    from .addin.install import uninstall

    print("\n".join(f"Removed {thing}" for thing in uninstall()) or "Nothing to remove: the add-in is not installed.")


def doctor(options: argparse.Namespace) -> int:
    """check the add-in's set-up and say how to fix it"""
    from .addin.doctor import examine

    findings = list(examine())
    print(*findings, sep="\n")
    return 0 if all(finding.ok for finding in findings) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="xlcap", description="What running or training a language model will cost.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], int | None], takes_plan: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        added.set_defaults(run=run)
        if takes_plan:
            added.add_argument(
                "plan", nargs="?", type=Path, metavar="PLAN", help="a TOML plan; default: the 70B assistant"
            )
        return added

    def writes(added: argparse.ArgumentParser, default: str) -> None:
        added.add_argument("-o", "--output", type=Path, default=Path(default), help=f"default: {default}")
        added.add_argument("--force", action="store_true", help="replace the output if it exists")

    added = command(workbook, takes_plan=True)
    writes(added, "xlcap-plan.xlsx")
    added.add_argument("--lambdas", action="store_true", help="add the functions as named LAMBDAs (Excel 365 or 2024)")
    command(plan, takes_plan=True).add_argument("--json", action="store_true", help="print the out_ names as JSON")
    command(compare, takes_plan=True)
    added = command(calibrate)
    added.add_argument(
        "results", nargs="+", type=Path, metavar="RESULT", help="a summary saved by vLLM, SGLang, AIPerf or GuideLLM"
    )
    added.add_argument("--plan", required=True, type=Path, help="the plan whose replica was tested")
    added = command(refit)
    added.add_argument("measurements", type=Path, metavar="CSV", help="docs/accuracy.md has its columns")
    writes(added, f"calibrated-{date.today()}.json")
    added.add_argument("--scores", action="store_true", help="also cross-validate")
    added.add_argument(
        "--plot", type=Path, metavar="PNG", help="also plot predicted against measured (needs matplotlib)"
    )
    writes(command(addin), "xlcap.xlam")
    for run in (install, uninstall, doctor):
        command(run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot carry every character
    try:
        return options.run(options) or 0
    except (XlcapError, OSError) as error:
        _tell(str(error))
        return 1
    except KeyboardInterrupt:
        _tell("stopped.")
        return 130
    finally:
        gc.enable()
