"""Agents for the plinko task."""
