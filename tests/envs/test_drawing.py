"""Shapes, the rasteriser, and what each task's pictures show."""

import math

import msgspec
import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.envs.bumper.observation import observe as observe_table
from caromlab.envs.bumper.table import Box
from caromlab.envs.bumper.task import TASK as BUMPER
from caromlab.envs.canvas import Canvas
from caromlab.envs.errors import InputError
from caromlab.envs.graphics import picture as palette
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.pixels import to_pixels
from caromlab.envs.plinko.observation import observe
from caromlab.envs.plinko.world import REST_Y
from caromlab.envs.shapes import disc, draw, polygon
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import task_names
from tests.envs.bumper.tables import TRIANGLE, table

WHITE = (255, 255, 255)
places = st.floats(-15, 65)


def coverage(shape):
    """The share of each of 50 x 50 pixels that a shape paints."""
    empty = {"ball": (), "ball_radius": 0, "ball_at": None, "background": (0, 0, 0)}
    picture = Picture(bounds=(0, 0, 50, 50), y_up=False, below=(shape,), **empty)
    return Canvas(picture, 50).still[..., 0] / 255


def colour_at(canvas, image, x, y):
    view = canvas.view
    return tuple(image[int(view.top_px + view.scale_y * y), int(view.left_px + view.scale_x * x)])


def centre_of(weights):
    rows, columns = np.indices(weights.shape) + 0.5
    return np.average(columns, weights=weights), np.average(rows, weights=weights)


@given(places, places, st.integers(3, 8), st.floats(0, 7), st.sampled_from([-1, 1]))
def test_a_polygon_covers_what_pillow_paints_at_16_times_the_size(x, y, sides, turn, direction):
    angles = turn + direction * math.tau * np.arange(sides) / sides
    corners = np.column_stack([x + 20 * np.cos(angles), y + 20 * np.sin(angles)])
    large = PIL.Image.new("L", (1600, 1600))
    PIL.ImageDraw.Draw(large).polygon((16 * corners + 400).ravel().tolist(), 255)
    expected = np.asarray(large.reduce(16))[25:75, 25:75] / 255
    error = abs(coverage(polygon(corners, WHITE)) - expected)
    assert error.max() < 0.4
    assert error.mean() < 0.004


@given(st.floats(20, 30), st.floats(20, 30), st.floats(1.5, 18))
def test_a_disc_has_its_area_and_its_centre_to_a_fraction_of_a_pixel(x, y, radius):
    covered = coverage(disc(x, y, radius, WHITE))
    assert covered.sum() == pytest.approx(math.pi * radius**2, rel=0.01, abs=0.6)
    assert centre_of(covered) == pytest.approx((x, y), abs=0.06)


@pytest.mark.parametrize("name", task_names())
def test_a_picture_is_plain_data(name):
    picture = draw(name, split_scenes(name, "test", 1)[0], path=True)
    assert msgspec.json.decode(msgspec.json.encode(picture), type=Picture) == picture


@pytest.mark.parametrize("ball", [(400.3, 310.8), (505, 300), (-15, -15), (1030, 640), (-900, 9e4)])
def test_the_ball_s_patch_gives_what_painting_it_all_would(ball):
    picture = draw("bumper", table(occluders=(Box(500, 200, 700, 400),)))
    placed = tuple(disc(*ball, it.radius, it.colour) for it in picture.ball)
    whole = Canvas(msgspec.structs.replace(picture, below=picture.below + placed), 333)
    assert abs(Canvas(picture, 333).frame(ball).astype(int) - whole.still).max() <= 1


def test_things_are_where_the_scene_has_them():
    world = split_scenes("plinko", "test", 1)[0]
    canvas = Canvas(draw("plinko", world), 700, 500, fill=0.8)
    frame = canvas.frame(canvas.picture.ball_at)
    assert colour_at(canvas, frame, world.ball_x, REST_Y) == palette.BALL
    assert {colour_at(canvas, frame, it.x, it.y) for it in world.obstacles} == {palette.SOLID}
    left, right, bottom, top = canvas.extent
    assert top > bottom
    assert (right - left) / (top - bottom) == pytest.approx(7 / 5)
    canvas = Canvas(draw("bumper", table(polygons=(TRIANGLE,))), 500)
    points = [(950, 270), (50, 270), (640, 300), (400, 310)]
    expected = [palette.RED, palette.GREEN, palette.SOLID, palette.SURFACE]
    assert [colour_at(canvas, canvas.still, *point) for point in points] == expected


@pytest.mark.parametrize("width_px", [331, 500, 1234])
@pytest.mark.parametrize(
    "parts",
    [
        {"walls": (Box(500, 100, 611, 500), Box(611, 50, 800, 450))},
        {"walls": (Box(500, 100, 800, 303), Box(500, 302, 800, 500))},
        {"polygons": (((500, 100), (800, 100), (500, 500)), ((800, 100), (800, 500), (500, 500)))},
        {"occluders": (Box(500, 100, 611, 500), Box(611, 100, 800, 500))},
    ],
)
def test_nothing_shows_through_where_shapes_abut(parts, width_px):
    canvas = Canvas(draw("bumper", table(**parts)), width_px)
    frame, colour = (
        canvas.frame((611, 300)),
        palette.COVER if "occluders" in parts else palette.SOLID,
    )
    inside = [
        colour_at(canvas, frame, x, y) for x in range(520, 780, 1) for y in range(280, 320, 2)
    ]
    assert np.abs(np.subtract(inside, colour)).max() <= 1


COVERS = [
    (Box(503, 100, 800, 500),),
    (Box(503, 100, 611, 500), Box(611, 100, 800, 500)),
    (
        Box(503, 100, 611, 310),
        Box(611, 100, 800, 310),
        Box(503, 310, 611, 500),
        Box(611, 310, 800, 500),
    ),
]


@pytest.mark.parametrize("occluders", COVERS)
@pytest.mark.parametrize(("x", "vx"), [(515, 300), (495, -500), (815, 700)])
def test_pixels_show_neither_ball_nor_tail_through_an_occluder(occluders, x, vx):
    scene = table(occluders=occluders)
    shown, empty = to_pixels(
        "bumper", [observe_table(scene, 0, it, 310, vx, 0) for it in (x, math.nan)]
    )
    behind = np.s_[:, math.ceil(0.084 * 503) : int(0.084 * 800)]
    assert np.array_equal(shown[behind], empty[behind])
    assert not np.array_equal(shown, empty)


@pytest.mark.parametrize("width_px", [331, 500, 1234])
@pytest.mark.parametrize("occluders", COVERS)
def test_a_picture_shows_no_ball_through_the_joints_of_occluders(occluders, width_px):
    canvas = Canvas(draw("bumper", table(occluders=occluders)), width_px)
    for ball in [(611, 310), (611, 125), (530, 310)]:
        assert np.abs(canvas.frame(ball).astype(int) - canvas.still).max() <= 1


def test_the_tail_of_a_covered_ball_does_not_stick_out_of_the_occluder():
    scene = table(occluders=(Box(500, 100, 560, 500),))
    rows = [observe_table(scene, 0, 550, 310, vx, 0) for vx in (300, -300)]
    assert np.array_equal(*to_pixels("bumper", rows))


@pytest.mark.parametrize("x", [600, 600.5])
def test_a_wall_of_no_thickness_can_be_seen(x):
    canvas = Canvas(draw("bumper", table(walls=(Box(x, 100, x, 500),))), 1048)
    assert colour_at(canvas, canvas.still, x, 300) == palette.SOLID


def test_nothing_is_painted_beyond_the_table():
    walls = (Box(612, 627, 700, 700), Box(200, -50, 300, 90))
    spilling = table(walls=walls, polygons=(((500, 500), (900, 900), (400, 900)),))
    plain, drawn = (Canvas(draw("bumper", each), 1048).still for each in (table(), spilling))
    changed = (plain != drawn).any(axis=2)
    assert changed.sum() == changed[24:644, 24:1024].sum() > 0


def test_people_and_pixels_are_shown_the_walls_and_targets_that_agents_observe():
    scene = table(walls=(Box(600, 50, 700, 150),), occluders=(Box(500, 0, 1000, 620),))
    canvas = Canvas(draw("bumper", scene), 500)
    image = to_pixels("bumper", BUMPER.episode(scene).observations[:1])[0]
    for x, y, colour in [
        (650, 100, palette.SOLID),
        (950, 270, palette.RED),
        (750, 310, palette.COVER),
    ]:
        assert colour_at(canvas, canvas.frame((750, 310)), x, y) == colour
        assert tuple(image[int(0.084 * (y + 190)), int(0.084 * x)]) == colour


def test_red_and_green_differ_in_lightness_and_in_their_marks():
    plain = table(red=Box(900, 250, 1000, 370), green=Box(0, 250, 100, 370))
    grey = np.asarray(PIL.Image.fromarray(Canvas(draw("bumper", plain), 1048).still).convert("L"))
    red, green = (grey[284:384, left : left + 80].astype(int) for left in (934, 34))
    assert np.median(green) - np.median(red) > 60
    assert red.max() - np.median(red) > 60
    assert np.median(green) - green.min() > 60


def test_table_pixels_show_every_part_and_the_heading():
    cover = (Box(200, 450, 400, 600),)
    scene = table(polygons=(TRIANGLE,), walls=(Box(200, 50, 400, 150),), occluders=cover)
    image = to_pixels("bumper", BUMPER.episode(scene).observations[:1])[0]

    def at(x, y):
        return tuple(image[int(0.084 * (y + 190)), int(0.084 * x)])

    parts = [at(950, 310), at(50, 310), at(640, 300), at(300, 100), at(300, 520), at(400, 310)]
    assert parts == [palette.RED, palette.GREEN, *[palette.SOLID] * 2, palette.COVER, palette.BALL]
    assert at(450, 310) == palette.SURFACE != at(350, 310)


def test_plinko_pixels_show_a_small_move_of_the_ball_and_each_sound():
    world = split_scenes("plinko", "test", 1)[0]
    moved = msgspec.structs.replace(world, ball_x=world.ball_x + 1)
    rows = [observe(world), observe(moved), *[observe(world, "sound") for _ in range(2)]]
    rows[3][2] += 0.1
    assert len({image.tobytes() for image in to_pixels("plinko", rows)}) == 4


@pytest.mark.parametrize("name", task_names())
@pytest.mark.parametrize("rows", [np.zeros((1, 20)), np.zeros(78), np.full((1, 78), np.nan)])
def test_what_is_no_observation_is_not_painted(name, rows):
    with pytest.raises(InputError, match="observation"):
        to_pixels(name, rows)
