"""The compiled engine. Each contact is solved at its exact time, with no friction, spin or loss.

Here time is counted in frames, so velocities are in scene units a frame.
"""

import math
from typing import NamedTuple

import numpy as np

from caromlab.envs.arrays import Bools, Floats
from caromlab.envs.collision.clip import FRAMES, HEIGHT, INSIDE, RADIUS, WALLS, A, B
from caromlab.envs.draws import Key, bits, normal
from caromlab.envs.engine.jit import inline, kernel

NEVER = FRAMES
"""The frame of a collision that does not happen."""
_MAX_CONTACTS = 16  # In one frame.


class Rolling(NamedTuple):
    """A ball at one moment."""

    x: float
    y: float
    vx: float
    vy: float


class _Contact(NamedTuple):
    """When a ball will touch something, and the unit vector from there to the ball's centre."""

    time: float
    nx: float
    ny: float


@kernel
def roll_both(a: Rolling, b: Rolling, frames: Floats) -> int:
    """Fill `frames`, as (frame, ball, xy). Returns how often the balls collide."""
    collisions = 0
    for frame in range(len(frames)):
        frames[frame, A, 0], frames[frame, A, 1] = a.x, a.y
        frames[frame, B, 0], frames[frame, B, 1] = b.x, b.y
        a, b, count = _step_both(a, b)
        collisions += count
    return collisions


@kernel
def roll_alone(ball: Rolling, path: Floats) -> Rolling:
    """Fill `path`, as (frame, xy). Returns the ball in the frame after it."""
    for frame in range(len(path)):
        path[frame, 0], path[frame, 1] = ball.x, ball.y
        ball = _step(ball)
    return ball


@kernel
def roll_noisily(
    start: Rolling, first: int, noise_rad: float, run: Key, through: Bools, paths: Floats
) -> None:
    """Simulate one ball from frame `first` on, and turn it by Gaussian noise in every frame.

    Each entry of `through` is one simulation, and says whether the ball left by the gate. The
    first of them are also written to `paths`, as (simulation, frame, xy), from frame `first` on.
    """
    speed = math.hypot(start.vx, start.vy)
    for number in range(len(through)):
        ball, key, is_drawn = start, bits(run, number), number < len(paths)
        through[number] = False
        for frame in range(first, FRAMES):
            through[number] |= ball.x < 0
            if is_drawn:
                paths[number, frame, 0], paths[number, frame, 1] = ball.x, ball.y
            elif ball.x < 0 or ball.x > speed * (FRAMES - frame):
                break
            ball = _step(_turned(ball, noise_rad * normal(key, frame)))


@kernel
def frame_before_contact(a: Floats, b: Floats) -> int:
    """The last frame before two balls would touch, given the path of each alone; or NEVER."""
    for frame in range(len(a) - 1):
        x, y = b[frame, 0] - a[frame, 0], b[frame, 1] - a[frame, 1]
        vx, vy = b[frame + 1, 0] - a[frame + 1, 0] - x, b[frame + 1, 1] - a[frame + 1, 1] - y
        if _meet_disc(Rolling(x, y, vx, vy), 0.0, 0.0, 2 * RADIUS).time <= 1:
            return frame
    return NEVER


@inline
def _turned(ball: Rolling, angle: float) -> Rolling:
    """Cayley's rotation keeps the speed exactly, and needs no sine. `half` is tan(angle / 2)."""
    half = angle * (1 / 2 + angle * angle / 24)
    scale = 1 / (1 + half * half)
    cos, sin = (1 - half * half) * scale, 2 * half * scale
    return Rolling(ball.x, ball.y, cos * ball.vx - sin * ball.vy, sin * ball.vx + cos * ball.vy)


@inline
def _step(ball: Rolling) -> Rolling:
    return _moved(ball, 1.0) if _is_clear(ball) else _step_near_walls(ball)


@kernel
def _step_near_walls(ball: Rolling) -> Rolling:
    left = 1.0
    for _ in range(_MAX_CONTACTS):
        wall = _meet_walls(ball)
        if wall.time > left:
            break
        ball, left = _bounced(_moved(ball, wall.time), wall), left - wall.time
    return _moved(ball, left)


@inline
def _step_both(a: Rolling, b: Rolling) -> tuple[Rolling, Rolling, int]:
    left, collisions = 1.0, 0
    for _ in range(_MAX_CONTACTS):
        wall_a = _no_contact() if _is_clear(a) else _meet_walls(a)
        wall_b = _no_contact() if _is_clear(b) else _meet_walls(b)
        meeting = _meet_disc(Rolling(b.x, b.y, b.vx - a.vx, b.vy - a.vy), a.x, a.y, 2 * RADIUS)
        time = min(wall_a.time, wall_b.time, meeting.time)
        if time > left:
            break
        a, b, left = _moved(a, time), _moved(b, time), left - time
        if time == wall_a.time:
            a = _bounced(a, wall_a)
        elif time == wall_b.time:
            b = _bounced(b, wall_b)
        else:  # Equal masses exchange their velocities along the line between their centres.
            closing = (a.vx - b.vx) * meeting.nx + (a.vy - b.vy) * meeting.ny
            a, b = _pushed(a, meeting, -closing), _pushed(b, meeting, closing)
            collisions += 1
    return _moved(a, left), _moved(b, left), collisions


@inline
def _is_clear(ball: Rolling) -> bool:
    """Whether the ball is sure to touch no wall within a frame."""
    x, y = ball.x + ball.vx, ball.y + ball.vy
    return (min(ball.x, x) > INSIDE and INSIDE < y < HEIGHT - INSIDE) or max(ball.x, x) < -RADIUS


@kernel
def _meet_walls(ball: Rolling) -> _Contact:
    """The first contact with a wall. Those that are over a frame away may be missed."""
    first, reach = _no_contact(), RADIUS + abs(ball.vx) + abs(ball.vy)
    for left, top, right, bottom in WALLS:
        if not (
            left - reach <= ball.x <= right + reach and top - reach <= ball.y <= bottom + reach
        ):
            continue
        # A ball can meet only the side and the end that it moves towards.
        side, end = (right if ball.vx < 0 else left), (bottom if ball.vy < 0 else top)
        time = _meet_face(ball.x - side, ball.vx)
        if time < first.time and top <= ball.y + time * ball.vy <= bottom:
            first = _Contact(time, 1.0, 0.0)
        time = _meet_face(ball.y - end, ball.vy)
        if time < first.time and left <= ball.x + time * ball.vx <= right:
            first = _Contact(time, 0.0, 1.0)
        for x, y in ((left, top), (right, top), (left, bottom), (right, bottom)):
            corner = _meet_disc(ball, x, y, RADIUS)
            first = corner if corner.time < first.time else first
    return first


@inline
def _meet_face(offset: float, velocity: float) -> float:
    return max(abs(offset) - RADIUS, 0.0) / abs(velocity) if offset * velocity < 0 else np.inf


@inline
def _meet_disc(ball: Rolling, x: float, y: float, distance: float) -> _Contact:
    """When the ball's centre comes within `distance` of a point."""
    dx, dy = ball.x - x, ball.y - y
    approach, gap = -(dx * ball.vx + dy * ball.vy), dx * dx + dy * dy - distance * distance
    discriminant = approach * approach - (ball.vx * ball.vx + ball.vy * ball.vy) * gap
    if approach <= 1e-9 or discriminant <= 0:
        return _no_contact()
    time = max(gap, 0.0) / (approach + math.sqrt(discriminant))
    nx, ny = dx + time * ball.vx, dy + time * ball.vy
    length = math.sqrt(nx * nx + ny * ny)
    return _Contact(time, nx / length, ny / length)


@inline
def _no_contact() -> _Contact:
    return _Contact(np.inf, 0.0, 0.0)


@inline
def _moved(ball: Rolling, time: float) -> Rolling:
    return Rolling(ball.x + time * ball.vx, ball.y + time * ball.vy, ball.vx, ball.vy)


@inline
def _bounced(ball: Rolling, wall: _Contact) -> Rolling:
    return _pushed(ball, wall, -2 * (ball.vx * wall.nx + ball.vy * wall.ny))


@inline
def _pushed(ball: Rolling, contact: _Contact, change: float) -> Rolling:
    return Rolling(ball.x, ball.y, ball.vx + change * contact.nx, ball.vy + change * contact.ny)
