"""Worlds and documents made up for the tests."""

import math

from caromlab.envs.plinko import Obstacle

OURS = {
    "format": "caromlab-scene",
    "version": 1,
    "task": "plinko",
    "hole": 2,
    "obstacles": [
        {"sides": 3, "x": 356, "y": 470, "rotation_rad": 0.3},
        {"sides": 5, "x": 180, "y": 230, "rotation_rad": 1.0, "radius": 40},
    ],
}

# Two squares with a gap narrower than the ball, under hole 2.
TRAP = (Obstacle(4, 295, 300), Obstacle(4, 410, 300))
LEVEL_SQUARE = Obstacle(4, 350, 300, math.pi / 4)


def published_document():
    """In the authors' format. The ball falls freely from hole 3."""

    def shape(sides, x, y):
        return {"n_sides": sides, "position": {"x": x, "y": y}, "rotation": 0.5, "size": 50}

    return {
        "global": {"hole_dropped_into": 3, "gravity": -1500, "substeps": 4},
        "box": {
            "width": 600,
            "height": 500,
            "holes": {"width": 100},
            "walls": {"elasticity": 0.5, "friction": 0.9},
        },
        "ball": {"radius": 25, "elasticity": 0.9, "friction": 0.9},
        "obstacles": {"rectangle": shape(4, 350, 350), "triangle": shape(3, 180, 225)},
        "simulation": [{"ball": {"position": [{"x": x, "y": 125}]}} for x in (99, 250, 521.4)],
    }
