"""Errors whose message is written for the person at the keyboard."""


class XlcapError(ValueError):
    """Anything the user can put right. The message names the cause and the fix."""


class InputError(XlcapError):
    """An argument, plan key or file is wrong."""


class ImpossiblePlanError(XlcapError):
    """The inputs are valid, but no replica of this shape can serve them."""
