"""Replay a person of a public study: their trials, their gaze and their responses."""
