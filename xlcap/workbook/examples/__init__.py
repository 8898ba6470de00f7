"""The worked examples, all by the first-order method. Their expected answers were worked out apart from xlcap."""
