"""One model of where people look, given a scene's objects and an agent's simulated paths."""
