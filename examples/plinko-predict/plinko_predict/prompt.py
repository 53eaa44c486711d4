"""The task in words, so that language models can take it."""

import numpy as np

from caromlab.agents.language.prompt import Prompt
from caromlab.agents.plinko.prompt import describe_box
from caromlab.envs.plinko.observation import OBSTACLES


def describe(observation: np.ndarray) -> str:
    hole = observation[:OBSTACLES].argmax() + 1
    return f"{describe_box(observation)}\nThe ball waits in hole {hole}."


PROMPT = Prompt(
    version="plinko-predict-prompt-v1",
    rules="A ball is dropped into a box through a hole. It slides off any obstacle in its way.",
    question="At which x will it hit the floor? The left wall is at x = 50, and the right at 650.",
    describe=describe,
    legend="The box is seen from the side. The ball is blue, and the obstacles are dark.",
)
