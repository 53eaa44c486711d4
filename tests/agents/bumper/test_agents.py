import math
import pickle

import numpy as np
import pytest

from caromlab.agents.agent import run_episode
from caromlab.agents.bumper.best_params import MECHANISMS
from caromlab.agents.bumper.policy import lag_weights, luce_decisions
from caromlab.agents.bumper.simulator import held_key
from caromlab.agents.registry import make_agent
from caromlab.envs.bumper import Ball, Box, generate, true_trajectory
from caromlab.envs.bumper.observation import observe
from caromlab.envs.bumper.table import GREEN, NONE, RED
from caromlab.envs.bumper.task import TASK
from caromlab.envs.errors import InputError
from tests.envs.bumper.tables import TRIANGLE, scaled, table

MODELS = ["online", "particle", "bumper-best"]
(OCCLUDED,) = generate(1, seed=3, occluders=2, min_duration_s=4, max_duration_s=5)


def play(name, each, seed=0, **settings):
    return run_episode(make_agent(name, "bumper", settings), TASK.episode(each).observations, seed)


def beliefs(decisions):
    return np.array([decision.belief for decision in decisions])


def watch(name, each, times_s):
    ball = true_trajectory(each).at(times_s)
    rows = zip(times_s, np.where(ball.hidden, np.nan, ball.x), *ball[1:4], strict=True)
    return run_episode(make_agent(name, "bumper"), [observe(each, *row) for row in rows], 0)


def test_the_policy_is_equations_2_and_3():
    shares = np.array([[0.6, 0.2, 0.2], [0, 0, 1], [0, 0, 0]])
    p_any, p_red = (0.8**2 + 0.5) / (0.8**2 + 0.2**2 + 0.5), 0.6**3 / (0.6**3 + 0.2**3)
    expected = [[1 - p_any, p_any * p_red, p_any * (1 - p_red)], [2 / 3, 1 / 6, 1 / 6], [1, 0, 0]]
    assert luce_decisions(shares, 2, 3, 0.5) == pytest.approx(np.array(expected))


def test_a_lag_between_two_polls_mixes_their_decisions():
    assert lag_weights(0.425) == pytest.approx([0, 0, 0, 0.75, 0.25])
    early, late, between = (beliefs(play("online", table(), lag_s=lag)) for lag in (0.4, 0.5, 0.45))
    assert between == pytest.approx((early + late) / 2)
    assert late[:, NONE].tolist()[:5] == pytest.approx([1, 1, 1, 1, 0], abs=0.2)


@pytest.mark.parametrize("name", MODELS)
def test_an_agent_acts_as_its_fitting_plan_says(name):
    agent, episode = make_agent(name, "bumper"), TASK.episode(OCCLUDED)
    plan = agent.fitting
    evidence = plan.gather([plan.simulate(agent.params, episode, 5)] * 2)
    acted = beliefs(run_episode(agent, episode.observations, 5))
    assert plan.decide(agent.params, evidence).belief == pytest.approx(np.vstack([acted, acted]))


@pytest.mark.parametrize("name", MODELS)
def test_beliefs_do_not_depend_on_colours_or_units(name):
    plain = beliefs(play(name, OCCLUDED))
    assert plain.sum(axis=1) == pytest.approx(1)
    assert beliefs(play(name, OCCLUDED.swap_colours()))[:, [0, 2, 1]] == pytest.approx(plain)
    assert beliefs(play(name, scaled(OCCLUDED, 1 / 32))) == pytest.approx(plain)


@pytest.mark.parametrize("name", MODELS)
def test_the_rate_of_observations_hardly_matters(name):
    polled = beliefs(watch(name, OCCLUDED, np.arange(40) / 10))
    live = beliefs(watch(name, OCCLUDED, np.arange(480) / 120))
    assert np.abs(live[::12] - polled).max() < 0.08
    assert np.abs(np.diff(live, axis=0)).max() < 0.1
    slow = beliefs(watch(name, OCCLUDED, np.arange(0, 40, 3) / 10))
    assert np.abs(slow - polled[::3]).mean() < 0.07


@pytest.mark.parametrize("name", MODELS)
def test_an_agent_copes_with_joining_late_a_hidden_start_and_a_resting_ball(name):
    agent, each = make_agent(name, "bumper"), table(polygons=(TRIANGLE,))
    unseen = agent.act(observe(each, 0.3, math.nan, 0, 0, 0))
    assert unseen.trace is None
    assert unseen.belief[NONE] == pytest.approx(1)
    for time_s, x, vx in [(2.0, 400, 0), (2.1, math.nan, 0), (30.0, 650, 300), (0.0, 400, 300)]:
        belief = agent.act(observe(each, time_s, x, 310, vx, 0)).belief
        assert belief.min() >= 0
        assert belief.sum() == pytest.approx(1)
    assert belief[NONE] > 0.99


@pytest.mark.parametrize("name", MODELS)
def test_another_table_starts_a_new_episode_even_without_a_reset(name):
    used, fresh = make_agent(name, "bumper"), make_agent(name, "bumper")
    used.act(TASK.episode(table()).observations[0])
    for observation in TASK.episode(OCCLUDED).observations[:12]:
        assert np.array_equal(used.act(observation).belief, fresh.act(observation).belief)


@pytest.mark.parametrize("name", MODELS)
def test_an_agent_continues_identically_after_a_pickle(name):
    agent, observations = make_agent(name, "bumper"), TASK.episode(OCCLUDED).observations
    run_episode(agent, observations[:20], 1)
    copy = pickle.loads(pickle.dumps(agent))
    assert all(np.array_equal(agent.act(o).belief, copy.act(o).belief) for o in observations[20:])


@pytest.mark.parametrize("name", MODELS)
def test_traced_paths_run_from_the_ball_to_the_target_that_they_name(name):
    each = table()
    trace = play(name, each)[5].trace
    assert trace.shares[0] > 0.7
    for points, time_s, outcome in trace.paths(12):
        assert math.dist(points[0], (550, 310)) < 170
        assert time_s[0] == 0.5
        if outcome != NONE:
            target = each.red if outcome == RED else each.green
            assert target.distance_to(*points[-1]) == pytest.approx(20, abs=0.1)


def test_a_simulated_persons_key_does_not_flicker_and_people_match_the_belief():
    noisy = 0.6 + np.random.default_rng(0).normal(0, 0.015, 100)
    held = [NONE]
    for p in noisy:
        held.append(held_key(np.array([1 - p, p, 0]), 0.59, held[-1]))
    assert np.count_nonzero(np.diff(held)) <= 1
    keys = [held_key(np.array([0.2, 0.5, 0.3]), person, NONE) for person in np.arange(100) / 100]
    assert np.bincount(keys) / 100 == pytest.approx([0.2, 0.5, 0.3], abs=0.08)


# The ball passes just under a wall behind the screen. Had it hit the wall, it would be back out
# on the left by 1.3 s; it comes out on the right at 1.7 s.
CLOSE_CALL = table(
    ball=Ball(280, 310, 300, 0, 20),
    red=Box(950, 0, 1000, 620),
    green=Box(0, 0, 50, 620),
    walls=(Box(470, 0, 500, 288),),
    occluders=(Box(320, 0, 820, 620),),
)


@pytest.mark.parametrize("name", ["particle", "bumper-best"])
def test_a_ball_that_fails_to_reappear_is_evidence(name):
    red = [decision.trace.shares[0] for decision in play(name, CLOSE_CALL)]
    assert red[15] > red[3] + 0.2


def test_online_simulates_from_where_the_ball_was_last_seen():
    red = [decision.trace.shares[0] for decision in play("online", CLOSE_CALL)]
    assert np.ptp(red[3:16]) < 0.12


def test_the_particle_filter_keeps_the_paths_that_stay_within_its_tolerance():
    agent, spent = make_agent("particle", "bumper", {"tolerance_radii": 2}), []
    for observation in TASK.episode(table()).observations:
        agent.act(observation)
        spent.append(agent.simulations)
    assert spent[0] == 5
    assert 0 < np.mean(spent[1:]) < 1.5


def test_only_qualitative_reasoning_makes_an_agent_sure_on_a_sealed_table():
    tables = generate(4, qualitative=True, min_duration_s=8)

    def early(**settings):
        played = [(play("bumper-best", each, **settings), true_trajectory(each)) for each in tables]
        return np.mean([decisions[15].belief[truth.outcome] for decisions, truth in played])

    assert early() > early(reach=0) + 0.15


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_each_mechanism_can_be_switched_off(mechanism):
    (each,) = generate(1, seed=1, occluders=2, qualitative=True, min_duration_s=4)
    on, off = (
        beliefs(play("bumper-best", each, paths=50, **s)) for s in ({}, MECHANISMS[mechanism])
    )
    assert np.isfinite(off).all()
    assert not np.allclose(on, off)


def test_the_oracle_needs_only_the_observation():
    tables = generate(40, seed=9)
    scores = [
        TASK.response.score([d.action for d in play("oracle", each)], true_trajectory(each).outcome)
        for each in tables
    ]
    assert np.mean(scores) > 119


def test_the_simple_baselines_do_what_their_names_say():
    walled = table(walls=(Box(600, 200, 650, 400),))
    assert [play(name, walled)[0].action for name in ("nearest", "straight-line", "oracle")] == [
        GREEN,
        RED,
        GREEN,
    ]
    assert play("straight-line", table(ball=Ball(400, 310, 100, 280, 20)))[0].action == NONE
    clock = beliefs(play("clock", walled))
    assert np.array_equal(clock[:, RED], clock[:, GREEN])
    assert np.array_equal(clock[:10], beliefs(play("clock", table()))[:10])
    assert (np.diff(clock[:, NONE]) < 0).all()


@pytest.mark.parametrize(
    "settings", [{"lag_s": 0}, {"paths": 0}, {"beta": "nan"}, {"bounce_deg": 90}, {"lag": 1}]
)
def test_parameters_that_cannot_work_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        make_agent("online", "bumper", settings)


def test_the_clock_tosses_its_coin_anew_for_each_table():
    last_keys = [play("clock", each)[-1].action for each in generate(40, seed=1)]
    assert min(last_keys.count(RED), last_keys.count(GREEN)) >= 10


def test_a_parameter_may_be_one_of_numpys_numbers():
    agent = make_agent("online", "bumper", {"paths": np.int64(7), "beta": np.float64(2)})
    assert (agent.params.paths, agent.params.beta) == (7, 2.0)


@pytest.mark.parametrize("name", MODELS)
def test_a_whole_episode_at_once_gives_what_its_observations_give_in_turn(name):
    hidden_start = table(occluders=(Box(300, 0, 500, 620),), polygons=(TRIANGLE,))
    whole, other = (TASK.episode(each).observations for each in (OCCLUDED, hidden_start))
    for observations in (whole, other, whole[3::2], np.vstack([whole[:4], other[4:8]])):
        agent = make_agent(name, "bumper", {"people": 10} if name == "particle" else {})
        agent.reset(2)
        in_turn, spent = zip(
            *((agent.act(o), agent.simulations) for o in observations), strict=True
        )
        agent.reset(2)
        at_once, simulations = agent.act_through(observations)
        assert beliefs(at_once) == pytest.approx(beliefs(in_turn), abs=1e-12)
        assert [it.action for it in at_once] == [it.action for it in in_turn]
        assert simulations.tolist() == list(spent)
