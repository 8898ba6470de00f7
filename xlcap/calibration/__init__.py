"""Fitting the calibrated method to measured servers, and scoring it."""
