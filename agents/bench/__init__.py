"""Rank agents by how well they do and by how closely they behave like people."""
