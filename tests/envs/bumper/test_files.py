import json
import math
from pathlib import Path

import pytest

from caromlab.envs.bumper import Ball, Box, generate, load_tables, true_trajectory
from caromlab.envs.bumper.table import GREEN, RED, RecordedPath
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import encode_scene, save_scenes
from tests.envs.bumper.tables import TRIANGLE, table

STORED = Path(__file__).parents[2] / "formats" / "bumper-scene-v1.json"
BLACK = [0, 0, 0]
SMITH = {
    "Dims": [1000, 620],
    "ClosedEnds": [1, 2, 3, 4],
    "Ball": [[400, 310], [300, 0], 20, BLACK, 1],
    "Goals": [[[0, 250], [100, 370], 202, BLACK], [[900, 250], [1000, 370], 201, BLACK]],
    "Walls": [[[200, 20], [300, 90], BLACK, 1]],
    "AbnormWalls": [[TRIANGLE, BLACK, 1]],
    "Occluders": [[[450, 200], [550, 400], BLACK]],
}
JTAP = {
    "scene_dims": [20, 20],
    "barriers": [],
    "occluders": [],
    "red_sensor": {"x": 4, "y": 0, "width": 2, "height": 5},
    "green_sensor": {"x": 15, "y": 15, "width": 2, "height": 2},
    "target": {"size": 1},
    "fps": 30,
    "step_data": {str(frame): {"x": 1 + frame / 10, "y": 2} for frame in range(22)},
}
OURS = encode_scene(TASK, table())


def load(tmp_path, document):
    file = tmp_path / "plain.json"
    file.write_text(json.dumps(document))
    return load_tables(file)[0]


def test_the_stored_version_1_table_opens():
    (stored,) = load_tables(STORED)
    assert (len(stored.walls), len(stored.polygons), len(stored.occluders)) == (1, 1, 1)
    assert true_trajectory(stored).outcome == GREEN


def test_saved_tables_come_back_equal(tmp_path):
    recorded = table(name="z", recording=RecordedPath(1.0, ((400, 310), (700, 300), (881, 310))))
    tables = [table(polygons=(TRIANGLE,)), *generate(3, occluders=2), recorded]
    save_scenes(TASK, tables, tmp_path)
    assert load_tables(tmp_path) == tables


def test_every_part_of_a_smith_file_is_read(tmp_path):
    parts = {"walls": (Box(200, 20, 300, 90),), "occluders": (Box(450, 200, 550, 400),)}
    assert load(tmp_path, SMITH) == table(polygons=(TRIANGLE,), **parts)


def test_a_jtap_file_gives_the_centre_and_the_speed_that_was_shown(tmp_path):
    loaded = load(tmp_path, JTAP)
    assert (loaded.ball.x, loaded.ball.y, loaded.ball.speed) == pytest.approx((1.5, 17.5, 3))
    assert loaded.red == Box(4, 15, 6, 20)


def test_swapping_colours_swaps_the_outcome_and_undoes_itself():
    for each in generate(10):
        swapped = each.swap_colours()
        assert true_trajectory(swapped).outcome == RED + GREEN - true_trajectory(each).outcome
        assert swapped.swap_colours() == each


def box(*numbers):
    return dict(zip(("left", "top", "right", "bottom"), numbers, strict=True))


def ball(**changes):
    return {"ball": OURS["ball"] | changes}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (OURS | {"walls": [box(390, 300, 420, 330)]}, "ball starts inside wall 1"),
        (OURS | {"polygons": [[[300, 200], [600, 200], [400, 500]]]}, "inside polygon 1"),
        (OURS | {"polygons": [[[0, 0], [90, 0], [20, 20], [0, 90]]]}, "not convex"),
        (OURS | {"polygons": [[[0, 0], [10, 10], [20, 20]]]}, "not convex"),
        (OURS | {"polygons": [[]]}, "three corners"),
        (OURS | {"walls": [box(50, 50, 20, 90)]}, "wall 1 needs left < right"),
        (OURS | {"walls": [box(0, 0, 5, 5)] * 1001}, "the limit is 1000"),
        (OURS | {"red": box(1100, 0, 1200, 90)}, "red target lies outside"),
        (OURS | {"red": box(900, 90, 900, 90)}, "red target needs a width and a height"),
        (OURS | {"red": OURS["green"]}, "same place"),
        (OURS | {"wals": []}, "wals"),
        (OURS | {"a\nb": 1}, "unknown field `a b`"),
        (OURS | {"\ud800": 1}, "surrogate"),
        (OURS | ball(**{"\udfff": 1}), "surrogate"),
        (OURS | {"width": 0}, "width and height"),
        ({key: OURS[key] for key in OURS if key != "task"}, "missing required field `task`"),
        (OURS | {"version": 2}, "newer"),
        (OURS | ball(x=math.nan), "NaN"),
        (OURS | ball(x=10), "wholly on the table"),
        (OURS | ball(x=890), "inside the red target"),
        (OURS | ball(vx=0), "speed"),
        (OURS | ball(vx=1e9), "speed"),
        (OURS | ball(radius=-1), "radius"),
        (OURS | ball(vx=0, vy=300), "reaches no target"),
        (OURS | {"recording": {"fps": 30, "points": [[400, 310], [410, 310]]}}, "end at a target"),
        ({key: OURS[key] for key in OURS if key != "green"}, "green"),
        (SMITH | {"Goals": SMITH["Goals"][:1]}, "one red target"),
        (SMITH | {"ClosedEnds": [1, 3]}, "all four sides"),
        (SMITH | {"Walls": [[[200, 20], [300, 90], BLACK, 0.5]]}, "elasticity"),
        ({key: SMITH[key] for key in SMITH if key != "Ball"}, "Ball"),
        (JTAP | {"rg_outcome": "green"}, "ends at red"),
        (JTAP | {"step_data": {"0": {"x": 1, "y": 2}}}, "lacks frame '1'"),
    ],
)
def test_a_table_that_cannot_work_is_refused_with_file_and_cause(tmp_path, document, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*plain\.json: [^\n]*{cause}[^\n]*$"):
        load(tmp_path, document)


@pytest.mark.parametrize(
    "changes", [{"version": 1.0}, {"version": "1", "width": "1000"}, {"task": " Bumper "}]
)
def test_other_spellings_of_a_value_give_the_same_table(tmp_path, changes):
    assert load(tmp_path, OURS | changes) == table()


def test_shapes_of_no_size_are_dropped_even_in_the_ball_s_way(tmp_path):
    clicks = [box(400, 310, 400, 310), box(600, 310, 600, 310)]
    assert load(tmp_path, OURS | {"walls": clicks, "occluders": clicks}) == table()


@pytest.mark.parametrize("other", [{"entities": []}, {}, [1, 2], None, {"task": "bumper"}])
def test_other_json_files_in_a_folder_are_skipped_and_named(tmp_path, caplog, other):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "simulation_data.json").write_text(json.dumps(JTAP))
        (tmp_path / name / "notes.json").write_text(json.dumps(other))
    assert [each.name for each in load_tables(tmp_path)] == ["a", "b"]
    assert caplog.messages[-1].count("notes.json") == 2
    with pytest.raises(InputError, match="not a scene"):
        load_tables(tmp_path / "a" / "notes.json")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cut.json", json.dumps(OURS)[:-9]),
        ("header.json", json.dumps(OURS | {"format": "caromlab"})),
        ("world.json", json.dumps({"obstacles": [], "hole": 1})),
        ("smith.json", json.dumps({"Dims": [1000, 620]})),
        ("simulation_data.json", "{}"),
    ],
)
def test_a_broken_scene_in_a_folder_is_still_an_error(tmp_path, name, text):
    save_scenes(TASK, [table()], tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        load_tables(tmp_path)


def test_a_folder_of_other_files_alone_is_refused(tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(InputError, match=r"no \.json scene files, only notes\.json"):
        load_tables(tmp_path)


def test_a_table_made_in_python_is_frozen_and_validated_too():
    listed = table(walls=[Box(1, 2, 3, 4)], polygons=[[list(corner) for corner in TRIANGLE]])
    assert {listed} == {table(walls=(Box(1, 2, 3, 4),), polygons=(TRIANGLE,))}
    with pytest.raises(InputError, match="NaN"):
        table(ball=Ball(400, 310, math.inf, 0, 20))
