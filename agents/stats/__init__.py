"""Correlations, regressions and their intervals, on plain arrays."""
