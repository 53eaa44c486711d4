"""Plinko in words, for language models."""

from caromlab.agents.language.prompt import Prompt
from caromlab.envs.arrays import Observation
from caromlab.envs.plinko.observation import read
from caromlab.envs.plinko.world import BALL_RADIUS, FLOOR, HOLE_X, LEFT, RIGHT, TOP


def describe_box(observation: Observation) -> str:
    """The walls, the holes and the obstacles."""
    holes = ", ".join(f"hole {number} at x = {x:.0f}" for number, x in enumerate(HOLE_X, 1))
    lines = [
        f"The box reaches from x = {LEFT:g} on the left to x = {RIGHT:g}, and from the floor at "
        f"y = {FLOOR:g} up to y = {TOP:g}. The ball's radius is {BALL_RADIUS:g}.",
        f"The holes are in the top: {holes}.",
    ]
    for obstacle in read(observation).obstacles:
        corners = ", ".join(f"({x:.0f}, {y:.0f})" for x, y in obstacle.vertices)
        lines.append(f"An obstacle has the corners {corners}.")
    return "\n".join(lines)


def _describe(observation: Observation) -> str:
    _, x, heard = read(observation)
    landing = "is hidden" if x is None else f"is x = {x:.0f}"
    sound = f" Collisions heard, including that with the floor: {heard}." if heard else ""
    return f"{describe_box(observation)}\nThe place where the ball landed {landing}.{sound}"


PROMPT = Prompt(
    version="plinko-prompt-v1",
    rules="A ball was dropped into a box through one of three holes. It fell under gravity, slid "
    "off any fixed obstacle in its way, bounced off any wall, and stopped where it hit the floor.",
    question="Which hole did the ball fall through: 1 (left), 2 (middle) or 3 (right)?",
    describe=_describe,
    legend="The box is seen from the side, after the ball has landed. The ball is blue, the "
    "obstacles are dark, and the holes are the numbered gaps in the top.",
)
