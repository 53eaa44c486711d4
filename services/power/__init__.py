"""How many people and trials a study needs, from simulating the whole study many times."""
