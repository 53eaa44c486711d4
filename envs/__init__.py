"""The tasks: scenes, physics, drawing and Gymnasium environments.

Importing this package registers the environments, and loads none of them.
"""

import gymnasium

ENVIRONMENTS = {
    "caromlab/Plinko-v0": "caromlab.envs.plinko.env:Plinko",
    "caromlab/PlinkoSearch-v0": "caromlab.envs.plinko.search_env:PlinkoSearch",
    "caromlab/BumperTable-v0": "caromlab.envs.bumper.env:BumperTable",
}

for _id, _stem in ENVIRONMENTS.items():
    gymnasium.register(_id, entry_point=f"{_stem}Env", vector_entry_point=f"{_stem}VectorEnv")
