"""Models of one person: a population of people, and learning who is at the keys."""
