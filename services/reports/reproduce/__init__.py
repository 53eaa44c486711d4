"""Every analysis of a paper, on its public data or on a user's own."""
