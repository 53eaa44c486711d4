"""The compiled engine's noisy paths, many at a time across vector lanes.

A path is a chain of straight legs, each ending at a contact or after LEG_S. The heading's drift
over a leg is drawn half before it and half after, which keeps the spread of continuous drift.
Every stage of a leg is a loop without branches over the paths still flying.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Singles
from caromlab.envs.bumper.geometry import (
    ONE,
    TINY,
    ZERO,
    Pair,
    Quad,
    is_clear,
    least,
    meet_box,
    meet_edge,
    meet_sides,
    most,
    reciprocal,
    shape_at,
    single,
)
from caromlab.envs.bumper.layout import EDGE, KIND, OCCLUDER, TARGETS, Layout
from caromlab.envs.bumper.noise import REDRAWS, Noise
from caromlab.envs.bumper.solids import Solid, is_barred, squared_gap, surroundings
from caromlab.envs.bumper.table import NONE, RED
from caromlab.envs.draws import Key, bits, normal
from caromlab.envs.engine.jit import inline, kernel

LEG_S = 0.25

# The columns of a path: where it starts before `fly`, and where it ends after.
X, Y, DX, DY, TIME, BOUNCES, OUTCOME, LEGS = range(8)
PATH_COLUMNS = 8

# The lanes are the rows of one flat array. Their offsets are constants, so the compiler can
# see that no two overlap; the padding keeps them out of each other's cache sets.
_BLOCK, _VECTOR = 512, 8
_ROWS = range(0, 14 * (_BLOCK + 16), _BLOCK + 16)
_X, _Y, _DX, _DY, _LEFT, _BOUNCES, _PATH = _ROWS[:7]  # kept from leg to leg
_DRAW, _INVERSE_X, _INVERSE_Y, _REACH, _AT_X, _AT_Y, _MET = _ROWS[7:]
_LANES_SIZE = _ROWS.stop
_NOTHING, _SOLID = single(NONE), single(-1)  # What a leg meets, if it is not RED or GREEN.

_HALF, _TWO = single(0.5), single(2)
_TAN = (single(1 / 3), single(2 / 15), single(17 / 315))  # Taylor series
_VON_MISES = (single(1 / 8), single(1 / 24))  # Cornish-Fisher expansion in 1 / kappa
SHORTEST_LEG_RADII = 0.02
"""A bounce takes at least the time of this distance, so that a wedged ball runs out of time."""
_TIE_RADII = 1e-4
_CORNER_RADII = 0.42  # How far the corners of the square around the ball stick out, rounded up.
_FLIGHT_DRAWS = 1 + 2 * REDRAWS  # Where in a path's stream its legs' draws begin.

NO_TRAILS = np.empty((0, 0, 3), dtype=np.float32)


class Spread(NamedTuple):
    """Noise as kernels take it: in ball radii, radians and seconds."""

    position: float
    heading: float
    drift: float
    bounce: float


def spread_of(noise: Noise) -> Spread:
    heading, drift, bounce = map(
        math.radians, (noise.heading_deg, noise.drift_deg, noise.bounce_deg)
    )
    return Spread(float(noise.position_radii), heading, drift, bounce)


class _Course(NamedTuple):
    """What all the paths of a call share, in float32 and scene units."""

    size: Pair
    radius: float
    leg: float
    shortest_leg: float
    drift_variance: float
    """For each unit of distance."""
    bounce: float


@kernel
def scatter(
    layout: Layout, ball: Quad, spread: Spread, key: Key, first: int, paths: Singles
) -> None:
    """Start paths number `first` onwards from a ball's (x, y, vx, vy) as it is perceived."""
    x, y, vx, vy = ball
    speed, sd = math.sqrt(vx * vx + vy * vy), spread.position * layout.radius
    heading = (vx / speed, vy / speed) if speed > 0 else (1.0, 0.0)
    room = surroundings(layout, x, y).distance - layout.radius
    open_room = room  # A place within this distance is clear, and needs no test.
    for row in range(TARGETS):
        gap = math.sqrt(squared_gap(Solid(shape_at(layout.shapes, row), False), x, y))
        open_room = least(open_room, gap - layout.radius)
    open_room -= _CORNER_RADII * layout.radius
    for path in range(len(paths)):
        path_key = bits(key, first + path)
        z = normal(path_key, 0)
        paths[path, DX], paths[path, DY] = _turn(heading, z * _von_mises(spread.heading, z))
        paths[path, X], paths[path, Y] = x, y
        for redraw in range(REDRAWS if sd > 0 else 0):
            seen_x = x + sd * normal(path_key, 1 + 2 * redraw)
            seen_y = y + sd * normal(path_key, 2 + 2 * redraw)
            error = math.sqrt((seen_x - x) ** 2 + (seen_y - y) ** 2)
            if error < open_room or (
                is_clear(layout, seen_x, seen_y)
                and (error < room or not is_barred(layout, (x, y, seen_x, seen_y)))
            ):
                paths[path, X], paths[path, Y] = seen_x, seen_y
                break


@kernel
def fly(
    layout: Layout,
    speed: float,
    horizon_s: float,
    spread: Spread,
    key: Key,
    first: int,
    paths: Singles,
    trails: Singles,
) -> None:
    """Move each path to a target or the horizon.

    `trails[path, point]` gets the (time, x, y) of the first paths' corners, while there is room.
    """
    speed, radius = max(speed, 1e-6 * layout.radius), layout.radius
    course = _Course(
        (single(layout.width), single(layout.height)),
        single(radius),
        single(speed * LEG_S),
        single(SHORTEST_LEG_RADII * radius),
        single(spread.drift**2 / speed),
        single(spread.bounce),
    )
    lanes, keys = np.empty(_LANES_SIZE, dtype=np.float32), np.empty(_BLOCK, dtype=np.uint64)
    for place in range(_LANES_SIZE):  # Idle lanes are worked on too. np.zeros is slow to compile.
        lanes[place] = ZERO
    for start in range(0, len(paths), _BLOCK):
        flying, leg = min(_BLOCK, len(paths) - start), 0
        for lane in range(flying):
            keys[lane] = bits(key, first + start + lane)
            _board(lanes, lane, paths, start + lane, keys[lane], speed * horizon_s, course)
        while flying:
            if start < len(trails) and leg < trails.shape[1]:
                _mark_trails(lanes, flying, trails, start, leg, speed, horizon_s)
            flying = _land(lanes, flying, keys, leg, paths, start, speed, horizon_s)
            # Idle lanes fill the last vector, since a lane alone costs as much as a full one.
            filled = (flying + _VECTOR - 1) & -_VECTOR
            _find_contacts(lanes, filled, layout, course)
            _move(lanes, filled, course)
            leg += 1


@inline
def _von_mises(spread: float, z: float) -> float:
    """The factor that makes a standard normal draw a von Mises one, of kappa = 1 / spread^2."""
    return spread * (ONE + spread * spread * (_VON_MISES[0] + _VON_MISES[1] * z * z))


@inline
def _turn(heading: Pair, angle: float) -> Pair:
    """Rotate through the tangent of half the angle, which keeps the length exactly."""
    half = _HALF * angle
    squared = half * half
    tangent = half * (ONE + squared * (_TAN[0] + squared * (_TAN[1] + squared * _TAN[2])))
    scale = ONE / (ONE + tangent * tangent)
    cos, sin = (ONE - tangent * tangent) * scale, _TWO * tangent * scale
    return heading[0] * cos - heading[1] * sin, heading[0] * sin + heading[1] * cos


@inline
def _board(
    lanes: Singles, lane: int, paths: Singles, path: int, key: Key, distance: float, course: _Course
) -> None:
    drift = math.sqrt(course.drift_variance * 0.5 * min(course.leg, distance))
    heading = (paths[path, DX], paths[path, DY])
    angle = single(drift * normal(key, _FLIGHT_DRAWS))
    lanes[_DX + lane], lanes[_DY + lane] = _turn(heading, angle)
    lanes[_X + lane], lanes[_Y + lane] = paths[path, X], paths[path, Y]
    lanes[_LEFT + lane], lanes[_BOUNCES + lane], lanes[_MET + lane] = distance, 0, _NOTHING
    lanes[_PATH + lane] = lane


@inline
def _mark_trails(
    lanes: Singles, flying: int, trails: Singles, start: int, leg: int, speed: float, end_s: float
) -> None:
    for lane in range(flying):
        path = start + int(lanes[_PATH + lane])
        if path < len(trails):
            trails[path, leg, 0] = end_s - lanes[_LEFT + lane] / speed
            trails[path, leg, 1], trails[path, leg, 2] = lanes[_X + lane], lanes[_Y + lane]


@inline
def _land(
    lanes: Singles,
    flying: int,
    keys: NDArray[np.uint64],
    leg: int,
    paths: Singles,
    start: int,
    speed: float,
    end_s: float,
) -> int:
    """Store the paths that have ended, and fill their lanes from the back. Draw for the rest."""
    for lane in range(flying - 1, -1, -1):
        if (lanes[_MET + lane] > ZERO) | (not lanes[_LEFT + lane] > ZERO):
            path = start + int(lanes[_PATH + lane])
            paths[path, X], paths[path, Y] = lanes[_X + lane], lanes[_Y + lane]
            paths[path, DX], paths[path, DY] = lanes[_DX + lane], lanes[_DY + lane]
            paths[path, TIME] = end_s - lanes[_LEFT + lane] / speed
            paths[path, BOUNCES], paths[path, LEGS] = lanes[_BOUNCES + lane], leg
            paths[path, OUTCOME] = most(lanes[_MET + lane], _NOTHING)
            flying -= 1
            keys[lane] = keys[flying]
            for row in range(_X, _DRAW, _Y - _X):
                lanes[row + lane] = lanes[row + flying]
    for lane in range(flying):
        lanes[_DRAW + lane] = normal(keys[lane], _FLIGHT_DRAWS + 1 + leg)
    return flying


@inline
def _ray(lanes: Singles, lane: int) -> Quad:
    return lanes[_X + lane], lanes[_Y + lane], lanes[_DX + lane], lanes[_DY + lane]


@inline
def _keep_nearer(
    lanes: Singles, lane: int, meeting: tuple[float, float, float], met: float, tie: float
) -> None:
    """Within `tie`, a target wins over a side of the table, and a wall wins over a target."""
    reach, x, y = lanes[_REACH + lane], lanes[_AT_X + lane], lanes[_AT_Y + lane]
    before = lanes[_MET + lane]
    nearer = meeting[0] < (reach + tie if before * met < ZERO else reach)
    lanes[_REACH + lane] = meeting[0] if nearer else reach
    lanes[_AT_X + lane] = meeting[1] if nearer else x
    lanes[_AT_Y + lane] = meeting[2] if nearer else y
    lanes[_MET + lane] = met if nearer else before


@inline
def _find_contacts(lanes: Singles, flying: int, layout: Layout, course: _Course) -> None:
    """Find how far each path flies on this leg, what it meets, and at which point."""
    radius, tie = course.radius, course.radius * single(_TIE_RADII)
    for lane in range(flying):
        ray = _ray(lanes, lane)
        inverse = (reciprocal(ray[2]), reciprocal(ray[3]))
        lanes[_INVERSE_X + lane], lanes[_INVERSE_Y + lane] = inverse
        reach, x, y = meet_sides(course.size, ray, inverse, radius)
        planned = least(course.leg, lanes[_LEFT + lane])
        lanes[_REACH + lane], lanes[_AT_X + lane], lanes[_AT_Y + lane] = least(reach, planned), x, y
        lanes[_MET + lane] = _SOLID if reach < planned else _NOTHING
    for row in range(len(layout.shapes)):
        a, b, c, d = shape_at(layout.shapes, row)
        shape = (single(a), single(b), single(c), single(d))
        met = single(RED + row) if row < TARGETS else _SOLID
        if layout.shapes[row, KIND] == EDGE:
            for lane in range(flying):
                _keep_nearer(lanes, lane, meet_edge(shape, _ray(lanes, lane), radius), met, tie)
        elif layout.shapes[row, KIND] != OCCLUDER:
            for lane in range(flying):
                inverse = (lanes[_INVERSE_X + lane], lanes[_INVERSE_Y + lane])
                _keep_nearer(
                    lanes, lane, meet_box(shape, _ray(lanes, lane), inverse, radius), met, tie
                )


@inline
def _move(lanes: Singles, flying: int, course: _Course) -> None:
    """Fly the leg, bounce if it ends at a wall, and turn by the drift and the bounce's noise."""
    for lane in range(flying):
        x, y, dx, dy = _ray(lanes, lane)
        reach, before, z = lanes[_REACH + lane], lanes[_LEFT + lane], lanes[_DRAW + lane]
        bounced = ONE if lanes[_MET + lane] == _SOLID else ZERO
        x, y = x + reach * dx, y + reach * dy
        nx, ny = x - lanes[_AT_X + lane], y - lanes[_AT_Y + lane]
        rebound = (
            bounced * _TWO * least(dx * nx + dy * ny, ZERO) / (nx * nx + ny * ny + TINY * TINY)
        )
        left = most(before - most(reach, bounced * course.shortest_leg), ZERO)
        drifted = before - left + _HALF * (least(course.leg, left) - least(course.leg, before))
        knock = bounced * _von_mises(course.bounce, z)
        angle = z * math.sqrt(knock * knock + course.drift_variance * most(drifted, ZERO))
        lanes[_DX + lane], lanes[_DY + lane] = _turn((dx - rebound * nx, dy - rebound * ny), angle)
        lanes[_X + lane], lanes[_Y + lane], lanes[_LEFT + lane] = x, y, left
        lanes[_BOUNCES + lane] += bounced
