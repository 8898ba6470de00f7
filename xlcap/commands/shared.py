"""What the commands have in common."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..plan.files import read_plan
from ..plan.plan import Plan, make_plan


def tell(message: str) -> None:
    print(f"xlcap: {message}", file=sys.stderr)


def plan_of(options: argparse.Namespace) -> Plan:
    if not options.plan:
        return make_plan()
    output = getattr(options, "output", None)
    if output and output.exists() and options.plan.exists() and output.samefile(options.plan):
        raise InputError(f"{output}: is the plan itself, which is never changed. Choose another name with -o.")
    plan = read_plan(options.plan)
    for notice in plan.notices:
        tell(notice)
    return plan


def command(
    commands: Any, run: Callable[[argparse.Namespace], int | None], takes_plan: bool = False
) -> argparse.ArgumentParser:
    added = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
    added.set_defaults(run=run)
    if takes_plan:
        added.add_argument(
            "plan",
            nargs="?",
            type=Path,
            metavar="PLAN",
            help="a TOML plan or an xlcap workbook; default: the 70B assistant",
        )
    return added


def writes(added: argparse.ArgumentParser, default: str | None = None, what: str = "") -> None:
    added.add_argument("-o", "--output", type=Path, default=default, help=what or f"default: {default}")
    added.add_argument("--force", action="store_true", help="replace the output if it exists")
