"""Plinko in a live session."""
