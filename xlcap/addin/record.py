"""The per-user record of which Python answers Excel, and how that Python is started."""

from dataclasses import astuple, dataclass

from . import registry

ADDIN_NAME = "xlcap.xlam"
SERVER_MODULE = "xlcap.addin.server"
# -P keeps the current folder, often the workbook's, off sys.path. -I would also hide a `pip install --user`.
PYTHON_FLAGS = ("-E", "-P")

APP, SECTION = "xlcap", "Python"
_APP_KEY = rf"Software\VB and VBA Program Settings\{APP}"  # where VBA's GetSetting reads
_KEY = rf"{_APP_KEY}\{SECTION}"
_ENTRIES = ("Interpreter", "DllFolder", "Xlwings")


@dataclass(frozen=True)
class Record:
    interpreter: str
    dll_folder: str
    xlwings_version: str


def read_record() -> Record | None:
    values = [registry.read(registry.USER, _KEY, entry) for entry in _ENTRIES]
    return Record(*values) if all(values) else None


def write_record(record: Record) -> None:
    registry.write(_KEY, dict(zip(_ENTRIES, astuple(record), strict=True)))


def delete_record() -> bool:
    """Whether there was one."""
    found = registry.delete(_KEY)
    registry.delete(_APP_KEY)
    return found
