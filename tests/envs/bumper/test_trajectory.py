import csv
import json
import math
from collections import Counter, defaultdict

import msgspec
import numpy as np
import pytest

from caromlab.envs.bumper import Ball, Box, generate, load_tables, true_trajectory
from caromlab.envs.bumper.table import GREEN, NONE, RED, RecordedPath
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from tests.envs.bumper.tables import TRIANGLE, scaled, table


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_all_published_outcomes_and_durations_are_reproduced(data):
    study = data / "bumper2016"
    goals = {row["Trial"]: row["Goal"] for row in rows(study / "FirstGoal.csv")}
    polls = Counter(row["Trial"] for row in rows(study / "ModelFits.csv"))
    played = {each.name: true_trajectory(each) for each in load_tables(study / "tables")}
    assert len(played) == 100
    assert {name: " RG"[each.outcome] for name, each in played.items()} == goals
    assert {name: len(each.poll_times_s) for name, each in played.items()} == polls


def test_the_ball_follows_what_people_saw_to_a_hundredth_of_a_pixel(data):
    seen = defaultdict(list)
    for row in rows(data / "bumper2016/reference/derived_trajectories.csv"):
        seen[row["trial"]].append([float(row[key]) for key in ("time_s", "x", "y", "bounces")])
    for each in load_tables(data / "bumper2016/tables"):
        time_s, x, y, bounces = np.transpose(seen[each.name])
        ball = true_trajectory(each).at(time_s)
        assert np.hypot(ball.x - x, ball.y - y).max() < 0.01
        assert np.array_equal(ball.bounces, bounces)


def test_jtap_tables_play_their_stored_frames_with_y_down(data):
    tables = load_tables(data / "jtap2025")
    paths = [true_trajectory(each) for each in tables]
    assert (len(tables), sum(it.at(it.poll_times_s).hidden.any() for it in paths)) == (50, 34)
    for each in tables:
        stored = json.loads((data / "jtap2025" / each.name / "simulation_data.json").read_text())
        frames = [stored["step_data"][str(frame)] for frame in range(stored["num_frames"])]
        played = true_trajectory(each)
        ball = played.at(np.arange(len(frames)) / 30)
        assert ball.x == pytest.approx([frame["x"] + 0.5 for frame in frames])
        assert ball.y == pytest.approx([19.5 - frame["y"] for frame in frames])
        assert played.outcome == {"red": RED, "green": GREEN}[stored["rg_outcome"]]


@pytest.mark.parametrize(
    "each",
    [
        *generate(6, seed=11),
        table(polygons=(TRIANGLE,)),
        table(polygons=(TRIANGLE[::-1],), ball=Ball(400, 140, 300, 0, 20)),
    ],
)
def test_both_engines_give_one_trajectory(each):
    compiled, reference = true_trajectory(each), true_trajectory(each, "pymunk")
    assert (compiled.outcome, compiled.duration_s) == (reference.outcome, reference.duration_s)
    ours, theirs = (played.at(compiled.poll_times_s) for played in (compiled, reference))
    assert np.hypot(ours.x - theirs.x, ours.y - theirs.y).max() < 0.01
    assert ours.bounces[-1] == theirs.bounces[-1]


@pytest.mark.parametrize("factor", [2**-6, 2**5])
def test_the_units_of_a_table_change_nothing(factor):
    for each in generate(20, seed=5):
        small, large = true_trajectory(each), true_trajectory(scaled(each, factor))
        assert (small.outcome, small.duration_s) == (large.outcome, large.duration_s)


def test_a_recording_bounces_between_its_frames_as_the_physics_does():
    walled = table(walls=(Box(605, 200, 650, 400),), ball=Ball(400, 310, 300, 10, 20))
    played = true_trajectory(walled)
    frames = played.at(np.arange(int(played.duration_s * 30) + 1) / 30)
    recording = RecordedPath(30.0, list(zip(frames.x, frames.y, strict=True)))
    replayed = true_trajectory(msgspec.structs.replace(walled, recording=recording))
    times_s = np.arange(0, 2, 0.01)
    assert np.array(replayed.at(times_s)) == pytest.approx(np.array(played.at(times_s)), abs=0.05)


def test_the_ball_waits_before_the_start_and_stays_after_contact():
    played = true_trajectory(table())
    assert played.at([9.0, -1.0, 0.5]).x == pytest.approx([880.3, 400, 550], abs=0.31)
    assert played.at(0.5) == (550.0, 310.0, 300.0, 0.0, False, 0)
    assert played.poll_times_s[[0, -1]].tolist() == [0.1, played.duration_s]


def test_the_ball_is_hidden_only_when_none_of_it_shows():
    abutting = (Box(500, 200, 600, 400), Box(600, 200, 700, 400))
    played = true_trajectory(table(occluders=abutting))
    x = np.array([510, 525, 600, 675, 690])
    assert played.at((x - 400) / 300).hidden.tolist() == [False, True, True, True, False]


@pytest.mark.parametrize("engine", ["compiled", "pymunk"])
def test_a_wall_sends_the_ball_back_to_the_other_target(engine):
    played = true_trajectory(table(walls=(Box(600, 200, 650, 400),)), engine)
    assert played.outcome == GREEN
    assert math.isclose(played.duration_s, (180 + 460) / 300, abs_tol=0.003)


def test_a_ball_that_never_arrives_is_refused():
    with pytest.raises(InputError, match="reaches no target within 120 s"):
        true_trajectory(table(ball=Ball(400, 310, 0, 300, 20)))


def test_the_score_is_equation_1():
    assert TASK.response.score([NONE, GREEN, RED, RED, RED], RED) == pytest.approx(60)
    assert TASK.response.score([RED] * 7, GREEN) == pytest.approx(-80)
