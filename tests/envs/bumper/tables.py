"""Small tables whose answers are known."""

from caromlab.envs.bumper import Ball, Box, Table

RED_BOX, GREEN_BOX = Box(900, 250, 1000, 370), Box(0, 250, 100, 370)
TRIANGLE = ((600.0, 150.0), (760.0, 330.0), (560.0, 420.0))


def table(**changes):
    """By default, the ball runs straight into red at x = 880, after 1.6 s."""
    parts = {
        "name": "plain",
        "width": 1000,
        "height": 620,
        "ball": Ball(400, 310, 300, 0, 20),
        "red": RED_BOX,
        "green": GREEN_BOX,
    }
    return Table(**parts | changes)


def scaled(original, factor):
    def times(box):
        return Box(box.left * factor, box.top * factor, box.right * factor, box.bottom * factor)

    ball = original.ball
    return Table(
        original.name,
        original.width * factor,
        original.height * factor,
        Ball(*(factor * number for number in (ball.x, ball.y, ball.vx, ball.vy, ball.radius))),
        times(original.red),
        times(original.green),
        walls=tuple(map(times, original.walls)),
        occluders=tuple(map(times, original.occluders)),
    )
