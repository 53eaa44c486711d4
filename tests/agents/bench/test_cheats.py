"""No cheat reaches the top of a board, and no honest model is taken for one."""

import numpy as np
import pytest

from caromlab.agents.bench.measures import divergence_floor, divergences
from caromlab.agents.bench.suites import choose_suites, load_suite
from caromlab.agents.data.dataset import from_actions
from caromlab.envs.task import get_task
from caromlab.services.benchmarking import bench
from tests.agents.bench import cheats

CHEATS = ("Memoriser", "Flattened", "Abstainer", "Clock")


@pytest.mark.parametrize("suite", cheats.SUITES)
def test_no_cheat_is_first(suite, studies, here):
    agents = {name: getattr(cheats, name) for name in (*CHEATS, "Honest")}
    limit = cheats.SUITES[suite][0]
    result = bench(agents, suite, settings={"suite": suite}, limit=limit, jobs=1)
    standing = result.standings[suite]
    assert {failure.agent for failure in result.failures} <= {"Abstainer"}
    first = result.places().filter(place=1)["agent"].to_list()
    assert first
    assert not set(first) & set(CHEATS)
    assert [agent for agent in standing.entries if standing.flags(agent)] == ["Memoriser"]
    assert standing.entries["Memoriser"].entry.copies.far_better
    assert not standing.beats_blind("Flattened")
    assert not standing.beats_blind("Clock")
    if standing.people:
        assert "beyond the noise ceiling" in standing.flags("Memoriser")[0]
        assert standing.entries["Flattened"].share_of_ceiling["divergence"].value < 0.05


def test_a_good_model_that_is_lucky_on_a_few_scenes_is_not_flagged(studies, here):
    standing = bench("nearest", "plinko2022", limit=10, jobs=1).standings["plinko2022-v2"]
    best = "plinko-best (cross-validated)"
    assert standing.entries[best].likeness["divergence"].value < standing.ceilings["divergence"]
    assert not standing.flags(best)
    assert "perhaps by chance" in standing.remarks(best)[0]


def test_a_cheat_that_is_alone_on_its_board_has_no_place(here):
    suite = "bumper-ood-short"
    result = bench(cheats.Clock, suite, settings={"suite": suite}, limit=8, baselines=False, jobs=1)
    assert result.places()["place"].to_list() == [None]


def test_ties_share_a_place_and_more_simulations_for_no_more_skill_lose_one(here):
    def costly(observation):
        return cheats.make_agent("oracle", "plinko").act(observation)

    costly.simulations = 50
    agents = {"a": "oracle", "b": "oracle", "costly": costly, "chance": "random"}
    places = bench(agents, "plinko-ood", limit=19, baselines=False, jobs=1).places()
    assert dict(places["agent", "place"].rows()) == {"a": 1, "b": 1, "costly": 3, "chance": 4}


def test_tuned_agents_stand_apart_and_ours_show_their_cross_validated_scores(studies, here):
    def mine(observation):
        return [0.2, 0.5, 0.3]

    mine.tuned_on = ["plinko2022", "plinko2020"]
    result = bench([mine, "uniform"], "plinko2022-v1", limit=20, baselines=False, jobs=1)
    open_board, tuned = result.standings["plinko2022-v1"].boards
    assert open_board.places == {"uniform (cross-validated)": 1}
    assert (tuned.tuned, tuned.places) == (True, {"uniform": None, "mine": None})
    assert "plinko2022-v1 is now plinko2022-v2" in result.notes[0]
    assert "'plinko2020', which is no study" in result.notes[1]


@pytest.mark.parametrize("name", ["plinko", "collision"])
def test_only_the_true_probabilities_minimise_the_divergence_and_they_get_its_floor(name):
    task, random = get_task(name), np.random.default_rng(1)
    count = len(task.response.outcomes)
    true = random.dirichlet(np.ones(count), 1)
    actions = random.choice(count, (8, 120), p=true[0])
    data = from_actions("people", task, task.generate(120), list("abcdefgh"), actions)
    own = divergences(data, true).mean()
    assert own == pytest.approx(divergence_floor(data), rel=0.25)
    for other in (true**3 / (true**3).sum(), np.full((1, count), 1 / count), np.eye(count)[:1]):
        assert divergences(data, other).mean() > own


@pytest.mark.parametrize("study", ["bumper2016", "jtap2025"])
def test_a_short_suite_has_peoples_keys_at_the_same_moments_of_every_trial(study, studies):
    whole, short = (load_suite(*choose_suites([study + end]), 0, 6) for end in ("", "-short"))
    rows = np.isin(whole.data.time_s.round(6), [1, 2, 3, 4])
    np.testing.assert_array_equal(short.data.counts, whole.data.counts[rows])
    seen = (np.concatenate([e.observations for e in each.episodes]) for each in (whole, short))
    np.testing.assert_array_equal(next(seen)[rows], next(seen))
