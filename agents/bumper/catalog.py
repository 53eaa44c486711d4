"""The built-in agents by name. Nothing is imported until it is asked for."""

AGENTS: dict[str, str] = {
    "online": "caromlab.agents.bumper.online:Online",
    "nearest": "caromlab.agents.bumper.baselines:Nearest",
    "straight-line": "caromlab.agents.bumper.baselines:StraightLine",
    "noise-free": "caromlab.agents.bumper.baselines:NoiseFree",
}
