"""Getting the functions into Excel."""

import argparse
from typing import Any

from ..errors import XlcapError
from .shared import command, writes


def addin(options: argparse.Namespace) -> None:
    """write the add-in for Excel on Windows, without installing it"""
    from ..addin import build
    from ..saving import save

    if options.output.suffix.lower() != ".xlam":
        raise XlcapError(f"{options.output}: Excel loads an add-in only if its name ends in .xlam.")
    save(options.output, build.addin(), replace=options.force)
    print(f"Wrote {options.output}\nIt uses the Python that `xlcap install` records on the PC that opens it.")


def install(options: argparse.Namespace) -> None:
    """add the functions to Excel on Windows, for this user"""
    from ..addin.install import install

    print(f"Installed {install()}\nRestart Excel and type =REPLICAS(3, 2.23). If it is not 2, run `xlcap doctor`.")


def uninstall(options: argparse.Namespace) -> None:
    """remove what install added"""
    from ..addin.install import uninstall

    print("\n".join(f"Removed {thing}" for thing in uninstall()) or "Nothing to remove: the add-in is not installed.")


def doctor(options: argparse.Namespace) -> int:
    """check the add-in's set-up and say how to fix it"""
    from ..addin.doctor import examine

    findings = list(examine())
    print(*findings, sep="\n")
    return 0 if all(finding.ok for finding in findings) else 1


def register(commands: Any) -> None:
    writes(command(commands, addin), "xlcap.xlam")
    for run in (install, uninstall, doctor):
        command(commands, run)
