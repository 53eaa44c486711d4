"""Three tasks from outside, one for each way to answer a still scene. Each is only a `Task`.

A ball lies on a field of 200 x 100, and the observation is its place, scaled to -1 to 1.
`tests/plugins` holds their entry points.
"""

import numpy as np

import caromlab as cl
from caromlab.envs.graphics.picture import SURFACE, Picture
from caromlab.envs.shapes import ball_shapes, box


class Spot(cl.BaseScene, frozen=True):
    x: float
    y: float


class ChoiceSpot(Spot, frozen=True):
    pass


class PointSpot(Spot, frozen=True):
    pass


class RatingSpot(Spot, frozen=True):
    pass


class Toy(cl.Task):
    def generate(self, n, seed=0, first=0):
        draws = {
            i: np.random.default_rng([seed, i]).uniform(0.1, 0.9, 2)
            for i in range(first, first + n)
        }
        return [
            self.scene_type(f"spot-{i}", *(at * (200, 100)).tolist()) for i, at in draws.items()
        ]

    def episode(self, scene, condition=""):
        observation = np.array([[scene.x / 100 - 1, scene.y / 50 - 1]], np.float32)
        return cl.Episode(observation, np.zeros(1), self.answer(scene))

    def draw(self, scene, *, path=False):
        return Picture(
            bounds=(0, 0, 200, 100),
            y_up=False,
            below=(box(0, 0, 200, 100, SURFACE),),
            ball=ball_shapes(4),
            ball_radius=4,
            ball_at=(scene.x, scene.y),
        )


class ToyChoice(Toy):
    """In which quarter, from the left, is the ball?"""

    name, title, env_id = "toy-choice", "Toy choice", "caromlab/ToyChoice-v0"
    scene_type, response = ChoiceSpot, cl.Choice(["a", "b", "c", "d"])

    def answer(self, scene):
        return int(scene.x // 50)


class ToyPoint(Toy):
    """Click on the ball."""

    name, title, env_id = "toy-point", "Toy point", "caromlab/ToyPoint-v0"
    scene_type, response = PointSpot, cl.Point(x=(0, 200), y=(0, 100), bins=10)

    def answer(self, scene):
        return np.array([scene.x, scene.y])


class ToyRating(Toy):
    """How far to the right is the ball?"""

    name, title, env_id = "toy-rating", "Toy rating", "caromlab/ToyRating-v0"
    scene_type, response = RatingSpot, cl.Rating(0, 100, labels=("far left", "far right"))

    def answer(self, scene):
        return scene.x / 2


CHOICE, POINT, RATING = TOYS = ToyChoice(), ToyPoint(), ToyRating()


class ToyChoiceEnv(cl.TaskEnv):
    task = CHOICE


class ToyPointEnv(cl.TaskEnv):
    task = POINT


class ToyRatingEnv(cl.TaskEnv):
    task = RATING
