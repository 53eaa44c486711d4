import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

from caromlab.envs.errors import InputError
from caromlab.envs.matched import generate_scenes
from caromlab.envs.plinko import Obstacle, generate, load_worlds, make_world
from caromlab.envs.plinko.task import TASK
from caromlab.envs.scene_files import save_scenes
from tests.envs.plinko.worlds import OURS, published_document

STORED = Path(__file__).parents[2] / "formats" / "plinko-scene-v1.json"
SQUARE = {"sides": 4, "x": 350, "y": 300}


def write(folder, document):
    (path := folder / "mine.json").write_text(json.dumps(document))
    return path


def test_the_stored_version_1_file_opens():
    (world,) = load_worlds(STORED)
    assert world.name == "plinko-scene-v1"
    assert [it.sides for it in world.obstacles] == [3, 4, 5]
    assert world.ball_x == json.loads(STORED.read_text())["ball_x"]


def test_saved_worlds_load_unchanged(tmp_path):
    from_numpy = make_world("z", [Obstacle(*np.array([3, 340, 300]))], np.int64(2))
    worlds = [*generate(12, seed=1), from_numpy]
    save_scenes(TASK, worlds, tmp_path)
    assert load_worlds(tmp_path) == worlds


def test_a_file_without_ball_x_has_the_ball_dropped(tmp_path):
    (world,) = load_worlds(write(tmp_path, OURS))
    assert world == make_world("mine", world.obstacles, 2)
    assert abs(world.ball_x - 350) > 50


def test_the_published_worlds_have_the_papers_answers(data):
    worlds = load_worlds(data / "plinko2022" / "worlds")
    assert np.bincount([it.hole for it in worlds]).tolist() == [0, 58, 32, 60]
    landings = [it.ball_x for it in worlds]
    assert (min(landings), max(landings)) == pytest.approx((78.9, 623.3), abs=0.05)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hole": 0}, "no hole 0"),
        ({"hole": None}, "hole"),
        ({"ball_x": 350}, "but a ball from hole 2 lands at"),
        ({"ball_x": float("nan")}, "ball_x is nan"),
        ({"version": 2}, "newer"),
        ({"colour": "red"}, "colour"),
        ({"a\nb": 1}, "unknown field `a b`"),
        ({"\ud800": 1}, "surrogate"),
        ({"obstacles": [SQUARE | {"\udfff": 1}]}, "surrogate"),
        ({"obstacles": [SQUARE] * 4}, "at most 3 obstacles"),
        ({"obstacles": [SQUARE | {"sides": 2}]}, "3 to 6 sides"),
        ({"obstacles": [SQUARE | {"x": float("nan")}]}, "x must be"),
        ({"obstacles": [SQUARE | {"y": 600}]}, "y must be"),
        ({"obstacles": [SQUARE | {"rotation_rad": float("inf")}]}, "rotation_rad"),
        ({"obstacles": [SQUARE | {"rotation_rad": 45}]}, "radians"),
        ({"obstacles": [{"sides": 4, "x": 350}]}, "missing required field `y`"),
        ({"obstacles": [SQUARE | {"x": 295}, SQUARE | {"x": 410}]}, "stuck"),
    ],
)
def test_a_world_that_cannot_work_is_refused_with_file_and_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"mine.json: .*{cause}"):
        load_worlds(write(tmp_path, OURS | change))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda it: it["box"]["holes"].update(width=60), "box.holes.width is 60"),
        (lambda it: it["obstacles"]["triangle"].update(elasticity=0.5), "elasticity"),
        (lambda it: it["global"].update(hole_dropped_into=0), "no hole 0"),
        (lambda it: it.pop("ball"), "'ball.radius' is missing"),
        (lambda it: it.pop("obstacles"), "obstacles"),
    ],
)
def test_a_published_world_with_other_physics_is_refused(tmp_path, spoil, cause):
    document = published_document()
    assert load_worlds(write(tmp_path, document))[0].ball_x == 521.4
    spoil(document)
    with pytest.raises(InputError, match=f"mine.json: .*{cause}"):
        load_worlds(write(tmp_path, document))


def test_generate_then_simulate_gives_a_path_from_each_hole(cli, tmp_path):
    made = cli("generate", "plinko", "--n", 3, "--seed", 5, "--set", "jitter=0", "--out", tmp_path)
    assert made.code == 0
    worlds = load_worlds(tmp_path)
    assert worlds == generate_scenes("plinko", 3, seed=5, options={"jitter": 0})
    plain = [replace(world, name=world.name.partition("_")[0]) for world in worlds]
    assert plain == generate(3, seed=5, jitter=0)
    ran = cli("simulate", tmp_path, "--out", tmp_path / "paths.csv", "--json")
    paths = pl.read_csv(tmp_path / "paths.csv")
    assert paths.columns == ["scene", "hole", "time_s", "x", "y"]
    assert json.loads(ran.out)["rows"] == len(paths)
    ends = {(name, hole): x for name, hole, _, x, _ in paths.rows()}
    assert len(ends) == 9
    assert [ends[it.name, it.hole] for it in worlds] == pytest.approx([it.ball_x for it in worlds])


def test_the_same_commands_serve_the_bumper_table(cli, tmp_path):
    assert cli("generate", "bumper", "--n", 2, "--set", "max_walls=1", "--out", tmp_path).code == 0
    assert cli("simulate", tmp_path, "--out", tmp_path / "paths.csv").code == 0
    paths = pl.read_csv(tmp_path / "paths.csv")
    assert paths.columns == ["scene", "time_s", "x", "y", "outcome"]
    assert paths["scene"].n_unique() == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["plinko", "--n", 0], "--n"),
        (["pinball", "--n", 1], "no task 'pinball'"),
        (["plinko", "--seed", 1], "need --n"),
        (["plinko", "--n", 1, "--set", "seed=1"], "not a generator option"),
        (["plinko", "--n", 1, "--set", "entropy=1"], "min_entropy"),
    ],
)
def test_generate_names_bad_options_and_writes_nothing(cli, tmp_path, arguments, cause):
    result = cli("generate", *arguments, "--out", tmp_path)
    assert result.code != 0
    assert cause in result.err
    assert not list(tmp_path.iterdir())
