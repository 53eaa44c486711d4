"""The ways in which a person or an agent can respond. A task names one, and shared code asks it."""
