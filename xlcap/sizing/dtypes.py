"""Number types that weights and the KV cache are stored in."""

BYTES_PER_VALUE = {"FP32": 4.0, "BF16": 2.0, "FP16": 2.0, "FP8": 1.0, "INT8": 1.0, "FP4": 0.5, "INT4": 0.5}
DEFAULT_DTYPE = "BF16"
QUALITY_WARNING = (
    "Narrower types (FP8, INT8, FP4, INT4) can make a model's answers worse. "
    "Have answer quality evaluated before you count on the saving."
)
