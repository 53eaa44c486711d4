"""The built-in agents by name. Nothing is imported until it is asked for."""

AGENTS: dict[str, str] = {
    "online": "caromlab.agents.bumper.online:Online",
    "particle": "caromlab.agents.bumper.particle:Particle",
    "bumper-best": "caromlab.agents.bumper.best:Best",
    "nearest": "caromlab.agents.bumper.baselines:Nearest",
    "straight-line": "caromlab.agents.bumper.baselines:StraightLine",
    "oracle": "caromlab.agents.bumper.baselines:Oracle",
    "clock": "caromlab.agents.bumper.clock:Clock",
    "gaze-reader": "caromlab.agents.gaze_reader.bumper:BumperGazeReader",
}
