"""The whole chain, from a model's shape to a fleet's cost, for each method."""

from .chain import Chain
from .first_order import FIRST_ORDER_TIMES
from .fleet import FLEET
from .latency import LATENCY
from .memory import MEMORY
from .shape import SHAPE
from .verdict import VERDICT
from .work import WORK

FIRST_ORDER = "first-order"
DEFAULT_METHOD = FIRST_ORDER

CHAINS: dict[str, Chain] = {FIRST_ORDER: SHAPE + MEMORY + WORK + FIRST_ORDER_TIMES + LATENCY + FLEET + VERDICT}
