"""The built-in agents by name. Nothing is imported until it is asked for."""

AGENTS = {
    "uniform": "caromlab.agents.plinko.uniform:UniformSampler",
    "sequential": "caromlab.agents.plinko.sequential:SequentialSampler",
    "plinko-best": "caromlab.agents.plinko.best:PlinkoBest",
    "sequential-search": "caromlab.agents.plinko.search:SearchSampler",
    "gaze-reader": "caromlab.agents.gaze_reader.plinko:PlinkoGazeReader",
    "nearest": "caromlab.agents.plinko.baselines:NearestHole",
    "straight-line": "caromlab.agents.plinko.baselines:StraightLine",
    "oracle": "caromlab.agents.plinko.baselines:NoiseFree",
}
