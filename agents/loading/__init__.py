"""Load an agent and its parameters from a name, a fit file, an address or a user's code."""
