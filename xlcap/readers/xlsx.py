"""Opening a user's workbook, for reading only and within limits."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile
from zlib import error as UnpackError

import openpyxl
from openpyxl import Workbook

from ..errors import InputError, XlcapError

XLSX_SUFFIXES = (".xlsx", ".xlsm")
# What openpyxl and its XML parsers raise on a damaged file.
_DAMAGE = (BadZipFile, UnpackError, EOFError, LookupError, SyntaxError, TypeError, ValueError, RuntimeError)


@contextmanager
def opened(path: Path, max_unpacked_mb: int, data_only: bool) -> Iterator[Workbook]:
    """Sheets are parsed as they are read, so damage may show only inside the block."""
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about features that it would drop on saving
            if sum(part.file_size for part in ZipFile(file).infolist()) > max_unpacked_mb * 1e6:
                raise InputError(
                    f"{path}: unpacks to over {max_unpacked_mb:,} MB. Save a copy without its large sheets."
                )
            with closing(
                openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
            ) as workbook:
                yield workbook
    except XlcapError:
        raise
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Check the name and folder.") from None
        raise InputError(
            f"{path}: is damaged, has a password, or is not an .xlsx file. Save it again from Excel as .xlsx, without "
            "a password."
        ) from None
