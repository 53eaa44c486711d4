"""The bumper table in words, for language models."""

from caromlab.agents.language.prompt import Prompt
from caromlab.envs.arrays import Observation
from caromlab.envs.bumper.layout import EDGE, OCCLUDER, TARGETS, WALL
from caromlab.envs.bumper.observation import read_observation

_LONGER_SIDE = 1000
"""Every table is scaled to this, so that whole numbers are exact enough."""
_BOX = "covers x from {0:.0f} to {2:.0f} and y from {1:.0f} to {3:.0f}."
_SHAPES = {
    WALL: f"A wall {_BOX}",
    OCCLUDER: f"A screen {_BOX}",
    EDGE: "A side of a wall runs from ({:.0f}, {:.0f}) to ({:.0f}, {:.0f}).",
}


def _describe(observation: Observation) -> str:
    time_s, ball, (width, height, radius, shapes) = read_observation(observation)
    scale = _LONGER_SIDE / max(width, height)
    forms = [f"The {colour} target {_BOX}" for colour in ("red", "green")]
    forms += [_SHAPES[kind] for kind in shapes[TARGETS:, 0]]
    place = "hidden under a screen"
    if ball is not None:
        x, y, vx, vy = (round(scale * each) for each in ball)
        place = f"at ({x}, {y}), and moves by ({vx}, {vy}) each second"
    lines = [
        f"The table is {scale * width:.0f} wide and {scale * height:.0f} high. The point (0, 0) is "
        f"its top left corner, and y points down. The ball's radius is {scale * radius:.0f}.",
        *(form.format(*scale * shape[1:]) for form, shape in zip(forms, shapes, strict=True)),
        f"After {time_s:.1f} s, the ball is {place}.",
    ]
    return "\n".join(lines)


PROMPT = Prompt(
    version="bumper-prompt-v1",
    rules="A ball moves over a flat table at a constant speed, until it touches the red or the "
    "green target. It bounces off walls and off the table's sides, and passes under screens.",
    question="Which target will the ball touch first? The right colour wins a point, and the wrong "
    'one loses a point. If you are unsure you may choose "none", which wins and loses nothing. Say '
    "how likely you are to make each choice.",
    describe=_describe,
    legend="The table is seen from above. The ball is blue, walls are dark, and screens are light "
    "grey. The newest frame shows the present.",
)
