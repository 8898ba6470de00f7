"""Putting the add-in where Excel loads it for the current user, and taking it away."""

import locale
import os
import site
import sys
from importlib.metadata import version
from pathlib import Path

from ..errors import XlcapError
from ..saving import save
from .build import addin, modules_in
from .record import ADDIN_NAME, Record, delete_record, write_record
from .registry import require_windows
from .wrappers import CALLS_MODULE

_CLOSE_EXCEL = "Excel locks the add-in while it runs: close every Excel window and try again."


def addin_path() -> Path:
    """In the user's XLSTART folder, which Excel opens at start and trusts by default."""
    require_windows()
    return Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", ADDIN_NAME)


def install() -> Path:
    path = addin_path()
    record = _this_python()
    if path.exists() and not _is_ours(path):
        raise XlcapError(f"{path}: is not xlcap's add-in, or is damaged. Move it away and try again.")
    path.parent.mkdir(parents=True, exist_ok=True)
    content = addin()
    try:
        save(path, content, replace=True)
    except XlcapError as error:
        if isinstance(error.__context__, PermissionError) and path.exists():
            raise XlcapError(f"{path}: cannot be replaced. {_CLOSE_EXCEL}") from None
        raise
    write_record(record)
    return path


def uninstall() -> list[str]:
    """What was removed."""
    path, removed = addin_path(), []
    if path.exists() and _is_ours(path):
        try:
            path.unlink()
        except PermissionError:
            raise XlcapError(f"{path}: cannot be removed. {_CLOSE_EXCEL}") from None
        removed.append(str(path))
    if delete_record():
        removed.append("the record of which Python to use")
    return removed


def has_dlls(folder: Path, xlwings_version: str) -> bool:
    """Both, since the one that loads goes by Excel's bitness, not Python's."""
    return all((folder / f"xlwings{bits}-{xlwings_version}.dll").is_file() for bits in (32, 64))


def reinstall_xlwings(xlwings_version: str) -> str:
    return f"Close Excel and run `pip install --force-reinstall --no-deps xlwings=={xlwings_version}`"


def _is_ours(path: Path) -> bool:
    return CALLS_MODULE in modules_in(path)


def _this_python() -> Record:
    if "PythonSoftwareFoundation.Python" in sys.base_prefix:
        raise XlcapError(
            "Windows hides from Excel what the Microsoft Store's Python writes. "
            "Install Python from python.org, which needs no administrator, and install xlcap there."
        )
    xlwings_version = version("xlwings")
    for folder in (sys.prefix, site.getuserbase()):  # the second after `pip install --user`
        if has_dlls(Path(folder), xlwings_version):
            return Record(_startable(sys.executable), _startable(folder), xlwings_version)
    raise XlcapError(
        f"the DLLs of xlwings {xlwings_version} are not in {sys.prefix}. "
        f"{reinstall_xlwings(xlwings_version)}, then try again."
    )


def _startable(path: str) -> str:
    """xlwings' DLL takes its command in the system's code page, and expands $(...) in it."""
    encoding = locale.getencoding()
    faults = [letter for letter in path if letter.encode(encoding, "replace").decode(encoding) != letter]
    faults += [mark for mark in ('"', "$(") if mark in path]
    if faults:
        raise XlcapError(
            f"{path}: Excel cannot start Python from a path with {faults[0]} in it. "
            r"Install xlcap in a Python or virtual environment with a plain path, such as C:\Users\Public\xlcap."
        )
    return path
