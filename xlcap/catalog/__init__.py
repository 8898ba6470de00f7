"""Models, GPUs and prices, each row with its source."""

from .tables import GPUS, MODELS, Catalogue, Record, api_prices, gpu_prices, median_price, on_demand_prices

__all__ = [
    "GPUS",
    "MODELS",
    "Catalogue",
    "Record",
    "api_prices",
    "gpu_prices",
    "median_price",
    "on_demand_prices",
]
