"""Time the environments against CartPole, pymunk and pygame.

    python scripts/speed_envs.py

Actions are random and drawn beforehand, and resets are included. Each figure is the median of short
rounds in CPU time on one core, which alternate with rounds of its baseline.
"""

import statistics
import time
from collections.abc import Callable

import gymnasium
import numpy as np
import pygame

from caromlab.envs.canvas import Canvas, fit
from caromlab.envs.graphics.picture import BALL
from caromlab.envs.pixels import SHAPE, SIDE_PX
from caromlab.envs.plinko.noise import NO_NOISE
from caromlab.envs.plinko.reference import Reference
from caromlab.envs.shapes import draw
from caromlab.envs.splits import split_scenes

PLINKO, SEARCH, BUMPER = (f"caromlab/{it}-v0" for it in ("Plinko", "PlinkoSearch", "BumperTable"))
SLOTS, ROUNDS = 1024, 9
RANDOM = np.random.default_rng(0)

Round = Callable[[], int]
"""Does some work, and says how many steps it was."""


def single(env_id: str, steps: int = 10_000) -> Round:
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    actions = RANDOM.integers(env.action_space.n, size=steps).tolist()

    def run() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return run


def vector(env_id: str, steps: int, slots: int = SLOTS, **settings: str) -> Round:
    envs = gymnasium.make_vec(env_id, slots, **settings)
    envs.reset(seed=0)
    actions = RANDOM.integers(envs.single_action_space.n, size=(steps, slots))

    def run() -> int:
        for batch in actions:
            envs.step(batch)
        return actions.size

    return run


def pymunk_drops() -> Round:
    """Without noise, as the environment's are, which spares pymunk most calls into Python."""
    spaces = [Reference(world.obstacles, NO_NOISE) for world in split_scenes("plinko", "test", 20)]
    return lambda: sum(len(space.land_all(hole, 3)[0]) for space in spaces for hole in range(3))


def pygame_frames(task: str) -> Round:
    """The same scenes at 84 x 84, at pygame's quickest: points ready in pixels, no smoothing."""
    surface, scenes = pygame.Surface((SIDE_PX, SIDE_PX)), []
    for scene in split_scenes(task, "test", 50):
        picture = draw(task, scene)
        view = fit(picture.bounds, picture.y_up, SIDE_PX, SIDE_PX)
        scale, origin = np.array(view[:2]), np.array(view[2:])
        shapes = [
            (shape.colour, (shape.points * scale + origin).tolist())
            for shape in picture.below
            if len(shape.points) > 1
        ]
        ball = (picture.ball_at * scale + origin).tolist(), picture.ball_radius * view.scale_x
        scenes.append((picture.background, shapes, ball))

    def run() -> int:
        for background, shapes, ball in scenes * 20:
            surface.fill(background)
            for colour, points in shapes:
                if len(points) == 2:
                    pygame.draw.line(surface, colour, *points)
                else:
                    pygame.draw.polygon(surface, colour, points)
            pygame.draw.circle(surface, BALL, *ball)
            np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8).reshape(SHAPE)
        return len(scenes) * 20

    return run


def frames_drawn_anew() -> Round:
    """A table's vision observation, with the still part painted again for each of its frames."""
    pictures = [draw("bumper", scene) for scene in split_scenes("bumper", "test", 20)]
    return lambda: len(
        [[Canvas(it, 224, 224).frame(it.ball_at) for _ in range(4)] for it in pictures]
    )


def rate(run: Round) -> float:
    start = time.process_time()
    return run() / (time.process_time() - start)


def main() -> None:
    baselines = {
        "CartPole": single("CartPole-v1"),
        "CartPole x 1,024": vector("CartPole-v1", 500),
        "a pymunk drop": pymunk_drops(),
        "pygame, table": pygame_frames("bumper"),
        "pygame, Plinko": pygame_frames("plinko"),
        "drawn anew": frames_drawn_anew(),
    }
    pixels = {"obs_type": "pixels"}
    cases = [
        ("BumperTable, endless", single(BUMPER), "CartPole"),
        ("BumperTable x 1,024, fixed", vector(BUMPER, 500, scenes="default"), "CartPole x 1,024"),
        ("BumperTable x 1,024, endless", vector(BUMPER, 200), "CartPole x 1,024"),
        ("BumperTable x 1,024, pixels", vector(BUMPER, 30, **pixels), "pygame, table"),
        ("BumperTable x 16, vision", vector(BUMPER, 50, 16, obs_type="vision"), "drawn anew"),
        ("Plinko, endless", single(PLINKO, 2000), "a pymunk drop"),
        ("Plinko x 1,024, endless", vector(PLINKO, 20), "a pymunk drop"),
        ("Plinko x 1,024, pixels", vector(PLINKO, 10, **pixels), "pygame, Plinko"),
        ("PlinkoSearch x 1,024, endless", vector(SEARCH, 20), "a pymunk drop"),
    ]
    print(f"{'environment':31}{'steps/s':>12}  {'baseline':18}{'steps/s':>12}{'ratio':>9}")
    for name, run, baseline in cases:
        for _ in range(3):  # Compile, and let the slots' episodes drift apart.
            run()
        rounds = [(rate(run), rate(baselines[baseline])) for _ in range(ROUNDS)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:31}{ours:12,.0f}  {baseline:18}{theirs:12,.0f}{ours / theirs:8.2f}x")


if __name__ == "__main__":
    main()
