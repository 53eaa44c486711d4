"""The built-in agents by name. Nothing is imported until it is asked for."""

AGENTS: dict[str, str] = {}
