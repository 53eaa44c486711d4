"""Recordings as a BIDS data set of behaviour and eye tracking, by version 1.11 of BIDS."""
