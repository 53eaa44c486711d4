"""The collision task in words, for language models."""

from caromlab.agents.language.prompt import Prompt
from caromlab.envs.arrays import Observation
from caromlab.envs.collision.clip import FPS, GATE_BOTTOM, GATE_TOP, HEIGHT, RADIUS, WALL, WIDTH
from caromlab.envs.collision.observation import read

_FRAMES_A_LINE = 6
_STATEMENTS = {
    "causal": "A caused B to go through the gate (if B went through), or A prevented B from going "
    "through the gate (if B missed it).",
    "counterfactual": "B would have gone through the gate if A had not been there.",
    "outcome": "B went through the middle of the gate (if B went through), or B completely missed "
    "the gate (if B missed it).",
}


def _describe(observation: Observation) -> str:
    frames = read(observation).frames.reshape(-1, 4).round().astype(int)
    lines = [
        f"The room is {WIDTH:g} wide and {HEIGHT:g} high. The point (0, 0) is its top left corner, "
        f"and y points down. The walls at the top, the bottom and the left are {WALL:g} thick. The "
        f"gate reaches from y = {GATE_TOP:g} to {GATE_BOTTOM:g}. Each ball's radius is {RADIUS:g}.",
        *(
            "{:.1f} s: A is at ({}, {}) and B at ({}, {}).".format(frame / FPS, *frames[frame])
            for frame in range(0, len(frames), _FRAMES_A_LINE)
        ),
    ]
    return "\n".join(lines)


PROMPT = Prompt(
    version="collision-prompt-v1",
    rules="Two balls, A and B, roll into a room from the right and collide. They bounce off each "
    "other and off the walls. B then goes through a gate in the left wall, or misses it.",
    question={
        name: f"How much do you agree with this, from 0 (not at all) to 1 (very much)? {statement}"
        for name, statement in _STATEMENTS.items()
    },
    describe=_describe,
    legend="The room is seen from above. A is grey, B is red, and the gate is pink.",
)
