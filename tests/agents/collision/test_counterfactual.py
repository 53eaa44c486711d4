"""The noisy simulation, and analyses of three questions at once."""

import math

import numpy as np
import pytest

import caromlab as cl
from caromlab.agents.bench.suites import load_suite
from caromlab.agents.collision.ratings import rating_belief
from caromlab.agents.collision.simulation import simulate_without_a
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.data.folds import scene_groups
from caromlab.agents.fitting.recovery import simulate_people
from caromlab.envs.collision import BallStart, Clip, clip_paths, generate
from caromlab.envs.collision.clip import FRAMES, QUESTIONS, B
from caromlab.envs.collision.observation import observe, read
from caromlab.envs.collision.task import TASK
from caromlab.services.live.presentation import get_presentation
from scripts.speed_collision import pymunk_loop

CLIPS = generate(6, seed=8, counterfactual="close")


@pytest.fixture(scope="module")
def ratings():
    """One person for each question, who always gives the correct rating."""
    rows = [
        {"participant": question, "clip": clip.name, "question": question, "rating": answer}
        for question in QUESTIONS
        for clip in CLIPS
        for answer in TASK.episode(clip, question).answer
    ]
    return cl.load_data(rows, CLIPS)


def test_without_noise_each_path_is_that_of_b_alone():
    paths = clip_paths(CLIPS[0])
    trace = simulate_without_a(paths, 0.0, 3)
    assert trace.first_frame == paths.collision_frame
    assert trace.paths(1)[0] == pytest.approx(paths.alone[trace.first_frame :, B])


@pytest.mark.parametrize(
    "b",
    [
        BallStart(1050, 64, -150, -80),
        BallStart(1050, 686, -150, 80),
        BallStart(1050, 66.5, -150, -80),  # This one bounces in its second step.
        BallStart(64, 150, -150, 60),
    ],
)
def test_a_bounce_at_the_very_start_does_not_mislead_the_simulation(b):
    clip = Clip("early bounce", BallStart(1300, 400, -190, -30), b)
    true, seen = clip_paths(clip), read(observe(clip)).paths
    assert seen.alone == pytest.approx(true.alone, abs=0.1)
    trace = simulate_without_a(seen, 0.0, 1)
    assert trace.paths(1)[0] == pytest.approx(true.alone[trace.first_frame :, B], abs=0.1)


def test_the_noise_is_a_turn_of_the_given_size_and_the_drawn_paths_are_those_counted():
    trace = simulate_without_a(clip_paths(CLIPS[1]), 0.5, 200)
    paths = trace.paths(200)
    steps = np.diff(paths[:, :10] @ [1, 1j])
    assert np.degrees(np.angle(steps[:, 1:] / steps[:, :-1])).std() == pytest.approx(0.5, rel=0.06)
    assert np.array_equal(paths[..., 0].min(axis=1) < 0, trace.through)
    assert 0 < trace.through.mean() < 1


def test_the_share_through_the_gate_is_that_of_pymunk():
    trace = simulate_without_a(clip_paths(CLIPS[1]), 1.0, 4000)
    turns = np.random.default_rng(0).normal(0, math.radians(1.0), (250, FRAMES)).tolist()
    assert trace.through.mean() == pytest.approx(pymunk_loop(trace, turns)(), abs=0.08)


def test_a_ball_that_never_touches_b_causes_nothing():
    apart = Clip("apart", BallStart(1100, 100, -150, 0), BallStart(1050, 450, -150, 0))
    found = cl.predict("counterfactual", apart, settings={"lapse": 0.0, "noise_deg": 5.0})
    means = dict(found["question", "mean"].rows())
    assert (means["counterfactual"], means["causal"]) == pytest.approx((0.975, 0.025), abs=1e-4)


def test_a_belief_is_scipy_s_beta_binomial():
    from scipy.stats import betabinom

    expected = betabinom.pmf(range(20), 19, 0.3 * 2.5, 0.7 * 2.5)
    assert rating_belief(np.array([0.3]), 2.5)[0] == pytest.approx(expected)


def test_each_trial_is_judged_by_its_own_question(ratings):
    assert ratings.trials["correct"].all()
    for question, part in ratings.by_condition().items():
        assert part.answers.tolist() == [[*TASK.episode(it, question).answer] for it in CLIPS]


def test_a_mistyped_question_is_refused():
    row = {"participant": "a", "clip": CLIPS[0].name, "question": "counterfactuals", "rating": 1}
    with pytest.raises(cl.InputError, match="one of outcome, counterfactual, causal"):
        cl.load_data([row], CLIPS)


def test_questions_stand_side_by_side_and_a_clip_stays_in_one_fold(ratings):
    data = ratings.for_analysis()
    assert data.questions == tuple(np.repeat(QUESTIONS, len(CLIPS)))
    assert scene_groups(data).tolist() == [*range(len(CLIPS))] * 3
    assert data.shares.argmax(axis=1).tolist() == TASK.response.outcomes_of(data.answers).tolist()
    assert cl.predict("oracle", ratings)["mean"].to_numpy() == pytest.approx(
        data.answers[:, 0], abs=0.026
    )
    assert set(ratings.for_analysis(["causal", "outcome"]).questions) == {"causal", "outcome"}


def test_a_fit_to_all_questions_recovers_the_parameters(ratings):
    true = {"noise_deg": 1.2, "lapse": 0.05, "if_close": 0.2}
    like, names = ratings.for_analysis(), [f"p{number}" for number in range(100)]
    many = from_actions(
        "many", TASK, like.scenes, names, np.zeros((100, 18)), condition=like.questions
    )
    people = simulate_people("counterfactual", many.for_analysis(), true | {"samples": 50})
    fit = cl.fit("counterfactual", people, settings={"samples": 50}, jobs=1, starts=1, rounds=3)
    assert fit.params["noise_deg"] == pytest.approx(1.2, rel=0.5)
    assert {key: fit.params[key] for key in ("lapse", "if_close")} == pytest.approx(
        {"lapse": 0.05, "if_close": 0.2}, abs=0.05
    )


def test_a_generated_suite_asks_every_question():
    loaded = load_suite(cl.Suite("few-v1", "", size=2, task="collision"), 0)
    assert [episode.observations[0, :3].argmax() for episode in loaded.episodes] == [
        0,
        0,
        1,
        1,
        2,
        2,
    ]


def test_a_film_shows_the_imagined_paths_from_the_collision_on():
    decision = cl.make_agent("counterfactual", "collision").act(
        TASK.episode(CLIPS[0]).observations[0]
    )
    shots = list(get_presentation("collision").shots(CLIPS[0], [decision]))
    shapes = [len(shot.picture.below) for shot in shots[:-1]]
    first_s = np.flatnonzero(np.diff(shapes)).item() / 25
    assert first_s == pytest.approx(clip_paths(CLIPS[0]).collision_frame / 30, abs=0.08)
