"""Plan files."""

import tomllib
from os import PathLike
from pathlib import Path

from ..errors import InputError
from .plan import Plan, make_plan

MAX_PLAN_BYTES = 1_000_000


def read_plan(path: PathLike[str] | str) -> Plan:
    path = Path(path)
    try:
        if path.stat().st_size > MAX_PLAN_BYTES:
            raise InputError("is over 1 MB, too large for a plan. Is it the right file?")
        return make_plan(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the name and folder.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: {error}. Write one key = value a line, with a point for decimals and quotes around text, as "
            'in model = "Qwen3-32B" or target_utilization = "70%".'
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
