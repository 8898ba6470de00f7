"""Call xlwings UDFs through xlwings' own Windows (COM) code path, without Excel.

Off Windows, pywin32 and ctypes' DLL loaders are faked while xlwings imports them. COM's
marshalling, VBA, async UDFs and the `caller` argument are not exercised anywhere.
"""

import atexit
import datetime as dt
import functools
import importlib
import io
import sys
from decimal import Decimal
from enum import IntEnum
from unittest import mock

import xlwings as xw

UDF_MODULE = "xlcap.udfs"

_CVERR_BASE = 0x800A0000 - 2**32
_PYWIN32_MODULES = (
    "pywintypes pythoncom win32api win32con win32event win32gui win32process win32timezone "
    "win32com win32com.client win32com.server win32com.server.dispatcher "
    "win32com.server.policy win32com.server.util"
)

# COM hands Python these as integers; every number in a cell comes as a float.
_ComCode = IntEnum(
    "_ComCode",
    {
        "omitted": 0x80020004 - 2**32,  # DISP_E_PARAMNOTFOUND, which is VBA's Missing.
        "#NULL!": _CVERR_BASE + 2000,
        "#DIV/0!": _CVERR_BASE + 2007,
        "#VALUE!": _CVERR_BASE + 2015,
        "#REF!": _CVERR_BASE + 2023,
        "#NAME?": _CVERR_BASE + 2029,
        "#NUM!": _CVERR_BASE + 2036,
        "#N/A": _CVERR_BASE + 2042,
        "#SPILL!": _CVERR_BASE + 2045,
        "#CALC!": _CVERR_BASE + 2050,
    },
)

OMITTED = _ComCode["omitted"]


def error(name):
    """A cell that holds an error value, such as "#N/A"."""
    return _ComCode[name]


def currency(amount):
    """A currency-formatted cell as `.Value` reads it: COM's currency type has four decimals."""
    return Decimal(str(round(amount, 4)))


def call(name, *args, module=UDF_MODULE):
    """Return what VBA is handed for `=name(args)`, or raise what the UDF raises.

    None is a blank cell and a list of rows is a range. As in xlwings, a result of one cell
    comes back bare and a result of one row comes back flat.
    """
    params = getattr(install(module), name).__xlfunc__["args"]
    fixed = [param for param in params if not param["vararg"]]
    too_few = any("optional" not in param for param in fixed[len(args) :])
    too_many = len(args) > len(fixed) == len(params)
    if too_few or too_many:
        raise TypeError(f"the VBA wrapper of {name} cannot take {len(args)} arguments")
    padded = (*args, *[OMITTED] * (len(fixed) - len(args)))
    result = xw.com_server.XLPython().CallUDF(module, name, tuple(map(_to_com, padded)), None, mock.Mock())
    _require_com_types(result)
    return result


def vba(module=UDF_MODULE):
    """The stock VBA wrappers that xlwings generates for the module."""
    udfs, text = install(module), io.StringIO()
    xw.udfs.generate_vba_wrapper(module, udfs, text, mock.Mock(Name="book.xlsm"))
    return text.getvalue()


def install(module=UDF_MODULE):
    """Give the whole process xlwings' Windows engine and decorators; return the UDF module."""
    return _import_with_windows_decorators(module)


@functools.cache
def _import_with_windows_decorators(module):
    if sys.platform != "win32":
        _load_windows_engine()
        if module in sys.modules:  # Its functions went through decorators that do nothing.
            importlib.reload(sys.modules[module])
    return xw.udfs.get_udf_module(module, None)


@functools.cache
def _load_windows_engine():
    fakes = _fake_pywin32()
    loaders = {name: mock.MagicMock() for name in ("oledll", "windll", "PyDLL")}
    sys.modules.update(fakes)
    try:
        with mock.patch.multiple("ctypes", create=True, **loaders):
            for name in ("_xlwindows", "udfs", "com_server"):
                importlib.import_module(f"xlwings.{name}")
    finally:
        for name in fakes:  # Other libraries must not conclude that pywin32 is here.
            del sys.modules[name]
    atexit.unregister(xw._xlwindows.cleanup)  # It would look for Excel processes to end.
    xw.engines.active = engine = xw.Engine(impl=xw._xlwindows.engine)
    xw.engines.add(engine)
    xw.func, xw.arg, xw.ret = xw.udfs.xlfunc, xw.udfs.xlarg, xw.udfs.xlret
    xw.sub = xw.script = xw.udfs.xlsub


def _fake_pywin32():
    fakes = {name: mock.MagicMock(name=name, __file__=name) for name in _PYWIN32_MODULES.split()}
    for name, fake in fakes.items():
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(fakes[parent], child, fake)
    for name in ("CDispatch", "CoClassBaseClass", "DispatchBaseClass"):
        setattr(fakes["win32com.client"], name, type(name, (), {}))
    fakes["pywintypes"].TimeType = type("TimeType", (dt.datetime,), {})
    fakes["pywintypes"].com_error = type("com_error", (Exception,), {})
    fakes["pywintypes"].IID = str
    fakes["win32timezone"].TimeZoneInfo.utc.return_value = dt.UTC
    # Left as a plain mock, unwrap() would succeed and turn every argument into a mock.
    fakes["win32com.server.util"].unwrap.side_effect = ValueError("not a COM object")
    return fakes


def _to_com(value):
    match value:
        case _ComCode():
            return int(value)
        case None | bool() | str() | Decimal():
            return value
        case int() | float():
            return float(value)
        case [[_, *_] as first, *rest] if all(len(row) == len(first) for row in rest):
            return tuple(tuple(map(_to_com, row)) for row in value)
    raise TypeError(f"not a cell value or a rectangular list of rows: {value!r}")


def _require_com_types(value):
    """Stand in for COM's marshalling, which has no form for other Python objects."""
    if isinstance(value, list | tuple):
        for item in value:
            _require_com_types(item)
    elif not isinstance(value, None | int | float | str | Decimal | dt.datetime):
        raise TypeError(f"COM cannot hand VBA a {type(value).__name__}")
