"""Random tables, by the procedure of the author's later experiments.

It differs in that the ball starts in any direction, and a coin decides which target is red.
Table number i of a seed depends on nothing else, so any stretch of the endless series can be made.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from caromlab.envs.arrays import Floats, Ints
from caromlab.envs.bumper.episodes import Episodes, empty_episodes, write_polls
from caromlab.envs.bumper.geometry import Quad, is_clear, is_covered, is_hidden, shape_at
from caromlab.envs.bumper.layout import (
    BOTTOM,
    KIND,
    LEFT,
    OCCLUDER,
    RIGHT,
    SHAPE_COLUMNS,
    TARGET,
    TARGETS,
    TOP,
    WALL,
    Layout,
)
from caromlab.envs.bumper.observation import DEFAULT_SLOTS, write_layout
from caromlab.envs.bumper.recipe import Recipe
from caromlab.envs.bumper.stepping import BOUNCES, KNOT_COLUMNS, TIME, VX, VY, X, Y, ball_at, roll
from caromlab.envs.bumper.table import NONE, POLL_S, Ball, Box, Table
from caromlab.envs.checks import convert, scene_numbers
from caromlab.envs.draws import Key, bits, check_seed, run_key, uniform
from caromlab.envs.engine.interpreter import same_in_python
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError

WIDTH, HEIGHT, RADIUS = 1000.0, 620.0, 20.0
_SMALLEST, _LARGEST = 50, 300
_FENCE = 24
_OFF_AXIS = math.radians(4.5)
_HIDDEN_POLLS = 6  # They span 0.5 s.
_KNOTS = 2048
_ATTEMPTS, _PLACINGS = 100_000, 200


class _Rules(NamedTuple):
    """A `Recipe` as kernels take it."""

    min_walls: int
    max_walls: int
    min_duration_s: float
    max_duration_s: float
    min_bounces: int
    max_bounces: int
    occluders: int
    qualitative: bool
    speed: float


def generate(n: int, seed: int = 0, first: int = 0, **options: Any) -> list[Table]:
    """Make tables number `first` to `first + n - 1` of a seed. Options are those of `Recipe`."""
    recipe = convert(options, Recipe, "bumper generator", text=True)
    seed = check_seed(seed)
    rules, (shapes, knots) = _rules(recipe), _workspace(recipe)
    tables = []
    for number in scene_numbers(n, first):
        rows, _, outcome = _draw_table(seed, number, rules, shapes, knots)
        _check_found(outcome != NONE)
        tables.append(_as_table(f"table_{seed}_{number + 1}", shapes[:rows], knots))
    return tables


def generate_episodes(
    n: int, seed: int, first: int = 0, recipe: Recipe | None = None, slots: int | None = None
) -> Episodes:
    """The episodes of the tables that `generate` makes, without leaving compiled code."""
    recipe = recipe or Recipe()
    numbers, refill = scene_numbers(n, first), Refiller(recipe, seed)
    episodes = refill.empty(n, slots)
    refill(episodes, np.arange(n), np.arange(numbers.start, numbers.stop))
    return episodes


class Refiller:
    """Writes the episodes of generated tables over old ones, for environments that never repeat."""

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self._recipe = recipe
        self._arguments = (check_seed(seed), _rules(recipe), *_workspace(recipe))

    def empty(self, n: int, slots: int | None = None) -> Episodes:
        """Room for n episodes of this recipe."""
        needed = self._recipe.most_shapes
        slots = max(needed, DEFAULT_SLOTS) if slots is None else slots
        if slots < needed:
            raise InputError(f"these tables need {needed} slots, and there are {slots}")
        return empty_episodes(n, self._recipe.max_duration_s, slots)

    def __call__(self, episodes: Episodes, places: Ints, numbers: Ints) -> None:
        """Put table `numbers[i]` at `places[i]` of episodes that `empty` made."""
        _check_found(_fill(episodes, places, numbers, *self._arguments))


def _check_found(found: bool) -> None:
    if not found:
        raise InputError(f"no table met these options in {_ATTEMPTS:,} attempts; widen them")


def _rules(recipe: Recipe) -> _Rules:
    return _Rules(*(kind(getattr(recipe, name)) for name, kind in _Rules.__annotations__.items()))


def _workspace(recipe: Recipe) -> tuple[Floats, Floats]:
    shapes = np.empty((TARGETS + recipe.most_shapes, SHAPE_COLUMNS))
    return shapes, np.empty((_KNOTS, KNOT_COLUMNS))


def _as_table(name: str, shapes: Floats, knots: Floats) -> Table:
    rows = shapes.tolist()
    (red, green), walls, occluders = (
        tuple(Box(*row[LEFT:]) for row in rows if row[KIND] == kind)
        for kind in (TARGET, WALL, OCCLUDER)
    )
    x, y, vx, vy = knots[0, [X, Y, VX, VY]].tolist()
    return Table(name, WIDTH, HEIGHT, Ball(x, y, vx, vy, RADIUS), red, green, walls, (), occluders)


@kernel
def _fill(
    episodes: Episodes,
    places: Ints,
    numbers: Ints,
    seed: int,
    rules: _Rules,
    shapes: Floats,
    knots: Floats,
) -> bool:
    for job, index in enumerate(places):
        rows, count, outcome = _draw_table(seed, numbers[job], rules, shapes, knots)
        if outcome == NONE:
            return False
        layout = Layout(WIDTH, HEIGHT, RADIUS, shapes[:rows])
        write_layout(episodes.layouts[index], layout)
        episodes.steps[index] = write_polls(episodes.motion[index], layout, knots[:count])
        episodes.answers[index] = outcome
    return True


@same_in_python
@kernel
def _draw_table(
    seed: int, number: int, rules: _Rules, shapes: Floats, knots: Floats
) -> tuple[int, int, int]:
    """Fill the shapes and knots of one table; return how many of each, and the outcome."""
    table_key = run_key(seed, number, 0)
    walls = _whole(uniform(table_key, 0), rules.min_walls, rules.max_walls)
    for attempt in range(1, _ATTEMPTS + 1):
        key = bits(table_key, attempt)
        rows = _draw_shapes(bits(key, 0), rules, walls, shapes)
        if rows == 0:
            continue
        layout = Layout(WIDTH, HEIGHT, RADIUS, shapes[:rows])
        ball = _draw_ball(bits(key, 1), layout, rules.speed)
        if math.isnan(ball[0]):
            continue
        count, outcome = roll(layout, ball, rules.max_duration_s, knots)
        if outcome != NONE and _is_wanted(rules, layout, knots[:count]):
            return rows, count, outcome
    return 0, 0, NONE


@inline
def _whole(share: float, low: float, high: float) -> int:
    """A whole number from low to high, given a uniform draw."""
    return int(low + share * (high - low + 1))


@inline
def _draw_box(key: Key, counter: int, smallest: int, widest: int, tallest: int) -> Quad:
    width = _whole(uniform(key, 4 * counter), smallest, widest)
    height = _whole(uniform(key, 4 * counter + 1), smallest, tallest)
    left = float(_whole(uniform(key, 4 * counter + 2), 0, WIDTH - width))
    top = float(_whole(uniform(key, 4 * counter + 3), 0, HEIGHT - height))
    return left, top, left + width, top + height


@inline
def _overlap(a: Quad, b: Quad) -> bool:
    return (a[0] < b[2]) & (b[0] < a[2]) & (a[1] < b[3]) & (b[1] < a[3])


@inline
def _put(shapes: Floats, row: int, kind: float, box: Quad) -> None:
    shapes[row, KIND] = kind
    shapes[row, LEFT], shapes[row, TOP], shapes[row, RIGHT], shapes[row, BOTTOM] = box


@inline
def _draw_shapes(key: Key, rules: _Rules, walls: int, shapes: Floats) -> int:
    """Place targets, fence, walls and occluders; return how many, or 0 if they did not fit."""
    rows = 0
    for item in range(TARGETS + walls + rules.occluders):
        kind = TARGET if item < TARGETS else WALL if item < TARGETS + walls else OCCLUDER
        if not _place(bits(key, item + 2), kind, shapes, rows):
            return 0
        rows += 1
        if rows == TARGETS and rules.qualitative:
            rows = _draw_fence(bits(key, 0), shapes)
            if rows == 0:
                return 0
    if uniform(key, 1) < 0.5:
        red = shape_at(shapes, 0)
        _put(shapes, 0, TARGET, shape_at(shapes, 1))
        _put(shapes, 1, TARGET, red)
    return rows


@inline
def _place(key: Key, kind: float, shapes: Floats, rows: int) -> bool:
    """Draw a box until it overlaps no earlier one. Only occluders may lie over walls."""
    for placing in range(_PLACINGS):
        box = _draw_box(key, placing, _SMALLEST, _LARGEST, _LARGEST)
        blocked = False
        for row in range(rows):
            allowed = (kind == OCCLUDER) & (shapes[row, KIND] == WALL)
            blocked |= _overlap(box, shape_at(shapes, row)) & (not allowed)
        if not blocked:
            _put(shapes, rows, kind, box)
            return True
    return False


@inline
def _draw_fence(key: Key, shapes: Floats) -> int:
    """Fence a room with one target in it; return the number of shapes, or 0 on failure.

    The ball may start on either side. A fence too near a side of the table gives way to that side.
    """
    left, top, right, bottom = _draw_box(key, 0, 250, 750, int(HEIGHT))
    margin = _FENCE + 3 * RADIUS
    left, right = left if left > margin else 0.0, right if right < WIDTH - margin else WIDTH
    top, bottom = top if top > margin else 0.0, bottom if bottom < HEIGHT - margin else HEIGHT
    outer_top, outer_bottom = max(top - _FENCE, 0.0), min(bottom + _FENCE, HEIGHT)
    rows, room = TARGETS, (left, top, right, bottom)
    red, green = shape_at(shapes, 0), shape_at(shapes, 1)
    for side in (
        (max(left - _FENCE, 0.0), outer_top, left, outer_bottom),
        (right, outer_top, min(right + _FENCE, WIDTH), outer_bottom),
        (left, outer_top, right, top),
        (left, bottom, right, outer_bottom),
    ):
        if _overlap(side, red) or _overlap(side, green):
            return 0
        if side[0] < side[2] and side[1] < side[3]:
            _put(shapes, rows, WALL, side)
            rows += 1
    return rows if _overlap(room, red) != _overlap(room, green) else 0


@inline
def _draw_ball(key: Key, layout: Layout, speed: float) -> Quad:
    """A clear place and a heading off the axes; NaN if no place is found."""
    heading = _OFF_AXIS + uniform(key, 0) * (math.pi / 2 - 2 * _OFF_AXIS)
    vx = math.copysign(speed * math.cos(heading), uniform(key, 1) - 0.5)
    vy = math.copysign(speed * math.sin(heading), uniform(key, 2) - 0.5)
    for placing in range(2, _PLACINGS):
        x = float(_whole(uniform(key, 2 * placing), RADIUS, WIDTH - RADIUS))
        y = float(_whole(uniform(key, 2 * placing + 1), RADIUS, HEIGHT - RADIUS))
        if is_clear(layout, x, y):
            return x, y, vx, vy
    return math.nan, math.nan, vx, vy


@inline
def _is_wanted(rules: _Rules, layout: Layout, knots: Floats) -> bool:
    if knots[-1, TIME] < rules.min_duration_s:
        return False
    if not rules.min_bounces <= knots[-1, BOUNCES] <= rules.max_bounces:
        return False
    return rules.occluders == 0 or _is_occluded(layout, knots)


@inline
def _is_occluded(layout: Layout, knots: Floats) -> bool:
    """Whether the ball shows at both ends, and is hidden for long enough between them."""
    for end in (0, len(knots) - 1):
        if is_covered(layout.shapes, knots[end, X], knots[end, Y]):
            return False
    run, knot = 0, 0
    for poll in range(int(knots[-1, TIME] / POLL_S)):
        knot, ball = ball_at(knots, knot, poll * POLL_S)
        run = run + 1 if is_hidden(layout, ball[0], ball[1]) else 0
        if run == _HIDDEN_POLLS:
            return True
    return False
