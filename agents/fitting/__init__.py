"""Fit agents to people, and compare them in the same cross-validation folds."""
