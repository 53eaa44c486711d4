"""`gaze_map` and `interpret_gaze`, on generated clips and simulated people."""

import msgspec
import numpy as np
import pytest

from caromlab.agents.collision.gaze import clip_looks
from caromlab.agents.gaze_model.interpret import gaze_map, interpret_gaze
from caromlab.agents.registry import make_agent
from caromlab.envs import collision
from caromlab.envs.collision.clip import QUESTIONS, A, B, BallStart, Clip, StoredPaths
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task

CLIP = Clip("crossing", BallStart(1040, 100, -150, 60), BallStart(1040, 600, -150, -60))
PATHS = collision.clip_paths(CLIP)
PROBABILITIES = [f"p_{question}" for question in QUESTIONS]
TIME_S = np.arange(180) / 30


@pytest.fixture(scope="module")
def gaze():
    """Ten seconds at 60 Hz, with a blink."""
    looks = np.array(clip_looks(CLIP, "counterfactual", seed=1))[:600].T
    looks[1:, 200:215] = np.nan
    return looks


def near(chance, place):
    rows, columns = np.indices(chance.shape) * 5 + 2.5
    return chance[np.hypot(columns - place[0], rows - place[1]) < 80].sum()


@pytest.mark.parametrize("time_s", [0, 2.5, 9.99, 20])
def test_a_map_is_a_distribution_on_any_clip(time_s):
    still = Clip("still", BallStart(200, 100, 0, 0), BallStart(1900, 600, 600, 0))
    for clip in [still, *collision.generate(2, 0, speed=225)]:
        chance = gaze_map(clip, time_s, "causal")
        assert chance.min() > 0
        assert chance.sum() == pytest.approx(1)


def test_a_map_lies_on_the_ball_and_on_the_path_that_it_never_took():
    frame = PATHS.collision_frame + 15
    outcome, counterfactual = (gaze_map(CLIP, frame / 30, question) for question in QUESTIONS[:2])
    assert near(outcome, PATHS.together[frame, B]) > 0.25
    never = PATHS.alone[frame + 50, B]
    assert near(counterfactual, never) > 2 * near(outcome, never)


def test_a_map_knows_no_frame_that_is_still_to_come():
    together, alone = (path.copy() for path in PATHS)
    together[61:] = alone[61:] = 400
    tracks = (path[:, ball].tolist() for path in (together, alone) for ball in (A, B))
    stored = StoredPaths(*(tuple(map(tuple, track)) for track in tracks))
    other = msgspec.structs.replace(CLIP, name="other", stored=stored)
    np.testing.assert_allclose(gaze_map(other, 2.0), gaze_map(CLIP, 2.0))
    assert not np.allclose(gaze_map(other, 2.1), gaze_map(CLIP, 2.1))


@pytest.mark.parametrize(("ball", "name"), [(A, "ball A"), (B, "ball B")])
def test_pursuit_is_named_despite_an_offset(ball, name):
    rows = interpret_gaze(CLIP, TIME_S, *(PATHS.together[:180, ball] + (0, 35)).T)
    assert (rows["following"][30:60] == name).all()


def test_the_offset_of_a_tracker_is_found(gaze):
    rows = interpret_gaze(CLIP, gaze[0], gaze[1] - 30, gaze[2] + 35)
    assert rows["offset_x", "offset_y"].row(-1) == pytest.approx((-30, 35), abs=15)


def test_looks_along_the_path_without_a_speak_against_the_outcome_question():
    following = PATHS.together[:180, B]
    imagining, start = following.copy(), PATHS.collision_frame
    imagining[start : start + 45] = np.repeat(PATHS.alone[start + np.array([40, 55, 70]), B], 15, 0)
    followed, imagined = (interpret_gaze(CLIP, TIME_S, *at.T) for at in (following, imagining))
    assert imagined["following"][start + 20] == "B without A"
    assert imagined["p_outcome"][-1] < 1 / 3 < followed["p_outcome"][-1]


def test_a_row_uses_no_later_sample_and_lost_gaze_changes_nothing(gaze):
    whole = interpret_gaze(CLIP, *gaze)
    for count in (0, 1, 207, 333):
        part = interpret_gaze(CLIP, *gaze[:, :count])
        np.testing.assert_allclose(part[PROBABILITIES], whole[PROBABILITIES][:count])
        assert part["following"].equals(whole["following"][:count])
    assert whole[PROBABILITIES][199:215].n_unique() == 1
    assert whole["following"].is_null().to_list() == np.isnan(gaze[1]).tolist()


@pytest.mark.parametrize("rate_hz", [30, 50, 120, 2000])
def test_the_sampling_rate_hardly_matters(gaze, rate_hz):
    time_s = np.arange(10 * rate_hz) / rate_hz
    resampled = interpret_gaze(CLIP, time_s, *(np.interp(time_s, gaze[0], at) for at in gaze[1:]))
    expected = interpret_gaze(CLIP, *gaze)[PROBABILITIES].row(-1)
    assert resampled[PROBABILITIES].row(-1) == pytest.approx(expected, abs=0.03)


def test_the_live_reader_gives_the_same_numbers_however_samples_come(gaze):
    expected, reader = interpret_gaze(CLIP, *gaze), make_agent("gaze-reader", "collision")
    reader.reset(0)
    for part in np.split(
        gaze[:, :300], np.cumsum(np.random.default_rng(0).integers(1, 12, 40)), axis=1
    ):
        reader.look(*part)
        # The frame on the screen may be older than the newest gaze.
        trace = reader.act(collision.observe(CLIP, "causal", part[0, -1] - 0.04)).trace
        row = expected.row(int(np.searchsorted(gaze[0], trace.time_s)), named=True)
        assert [*trace.questions.values()] == pytest.approx([row[p] for p in PROBABILITIES])
        assert trace.following == row["following"]
    assert trace.map.sum() == pytest.approx(1)
    assert list(trace.paths) == ["ahead of B", "B without A"]


@pytest.mark.parametrize("question", QUESTIONS)
def test_looks_at_the_gate_move_the_ratings_that_need_a_counterfactual(question):
    reader, seen = make_agent("gaze-reader", "collision"), collision.observe(CLIP, question)
    reader.reset(0)
    reader.look(3 + TIME_S[:60], np.full(60, 30), np.repeat([300, 360, 420, 360], 15))
    shift = (reader.act(seen).action - reader.scene_decision(seen).action)[0]
    through = collision.clip_facts(CLIP).through
    expected = {"outcome": 0, "counterfactual": 1, "causal": -1 if through else 1}
    assert np.sign(shift) == expected[question]


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300, -500])
def test_gaze_that_is_lost_or_far_away_leaves_the_questions_even(value):
    rows = interpret_gaze(CLIP, TIME_S, np.full(180, value), np.full(180, value))
    assert rows[PROBABILITIES].to_numpy() == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gaze_map(CLIP, 2000), "from 0 to 20"),
        (lambda: gaze_map(CLIP, 1, "why"), "question"),
        (lambda: gaze_map(get_task("plinko").generate(1)[0], 1), "plinko"),
        (lambda: interpret_gaze(CLIP, [1, 0], [1, 2], [1, 2]), "go back"),
        (lambda: interpret_gaze(CLIP, [0, 1], [1], [1, 2]), "for each sample"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize("time_s", [np.arange(300) * 1000 / 30, 3600 + np.arange(300) / 30])
def test_milliseconds_and_a_session_s_clock_are_refused(time_s):
    with pytest.raises(InputError, match="seconds from the onset, 0 to 20, but these times run"):
        interpret_gaze(CLIP, time_s, np.full(300, 500), np.full(300, 300))
