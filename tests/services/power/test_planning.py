import json
from pathlib import Path

import distributed
import numpy as np
import pytest

import caromlab as cl
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.personal.population import find_population
from caromlab.services.power.people import PopulationModels
from caromlab.services.power.planning import power
from scripts import check_power
from tests.pages import check_page
from tests.support import not_under_wine

STUDY = """
version = 1
task = "plinko"
name = "<hints>"
groups = ["young", "old"]
block_order = "latin-square"

[[blocks]]
name = "plain"
generate = 4
labels = { hint = false }

[[blocks]]
name = "hinted"
generate = 4
labels = { hint = true }
"""
QUICK = {"people": 10, "simulations": 1, "jobs": 1}
WORLDS = cl.get_task("plinko").generate(8)


@pytest.fixture(autouse=True)
def study_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.toml").write_text(STUDY)


def edited(old, new):
    Path("study.toml").write_text(STUDY.replace(old, new))
    return "study.toml"


@pytest.mark.parametrize(("label", "test"), [("hint", "paired"), ("group", "Welch")])
def test_a_true_null_is_rejected_one_time_in_twenty(label, test):
    found = power("study.toml", label, measure="rt", **QUICK | {"simulations": 400})
    rates = [design.power.value for design in found.designs if design.people >= 8]
    assert np.mean(rates) == pytest.approx(0.05, abs=0.012)
    assert (test in found.test, found.smallest) == (True, None)
    assert "--effect" in found.notes[0]


def test_an_agent_that_takes_instructions_is_told_each_trials_question():
    told = set()

    class Listener:
        def reset(self, seed):
            pass

        def instruct(self, cues):
            told.update(cue.condition for cue in cues)

        def act(self, observation):
            return 0.5

    task = cl.get_task("collision")
    (clip,), models = task.generate(1), PopulationModels(task, {"listener": Listener}, 0)
    for question in task.questions:
        models.beliefs(clip, question, task.episode(clip, question))
    assert told == set(task.questions)


def test_the_command_finds_a_stated_effect_and_writes_its_page(cli, browser):
    options = "--effect", -0.4, "--people", 10, "--simulations", 1, "--jobs", 1
    result = cli("power", "study.toml", "--contrast", "hint", *options, "--out", "p.html", "--json")
    found = json.loads(result.out)
    assert found["expected"][0]["difference"] == pytest.approx(-0.4, abs=0.06)
    powers = {(it["people"], it["trials"]): it["power"] for it in found["designs"]}
    assert powers[4, 2] < powers[4, 8] < 0.8 < powers[10, 8] < powers[10, 16]
    reached = [people * trials for (people, trials), share in powers.items() if share >= 0.8]
    assert found["smallest"]["people"] * found["smallest"]["trials"] == min(reached)
    page = Path("p.html").read_text(encoding="utf-8")
    assert ("Power of &lt;hints&gt;" in page, "image/svg" in page) == (True, True)
    assert "8trials(aswritten)" in check_page(browser, Path("p.html"), found["tables"])
    assert "already exists" in cli("power", "study.toml", "--out", "p.html").err


@not_under_wine("A dask cluster")
def test_the_comparison_picks_either_model_and_a_cluster_gives_the_same(tmp_path):
    def leftmost(observation):
        return [0.8, 0.1, 0.1]

    study = check_power.Sampled("plinko", {"all": WORLDS}, 6)
    options = QUICK | {"models": ["plinko-best", leftmost]}
    here = power(study, **options)
    last = [it for it in here.designs if (it.people, it.trials) == (10, 12)]
    assert [it.model for it in last] == ["plinko-best", "leftmost"]
    assert all(it.ranked_first > it.power.value > 0.7 and it.wrong < 0.01 for it in last)
    with distributed.LocalCluster(
        n_workers=2,
        processes=False,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path),
    ) as cluster:
        there = power(study, scheduler=cluster.scheduler_address, **options)
    assert there.summary() == here.summary()


class Strict(cl.Study):
    """One try at practice, a catch trial, and a table with and without a time limit."""

    task = "bumper"
    table = cl.get_task("bumper").generate(1)[0]

    def steps(self, history):
        yield cl.PlannedTrial(self.table, practice=True, time_limit_s=2.0)
        past = history.trials[-1]
        assert history.is_stand_in or past.responses[19:] == [past.response]
        if not past.correct:
            yield cl.Dismissal("wrong in practice")
        yield cl.PlannedTrial(self.table, "whole", {"catch": True}, time_limit_s=0.1)
        yield cl.PlannedTrial(self.table, "whole")
        yield cl.PlannedTrial(self.table, "cut", time_limit_s=0.1)


def test_sessions_follow_practice_catch_trials_and_time_limits():
    found = power(Strict, **QUICK | {"people": 4, "simulations": 400})
    population, episode = find_population("bumper"), cl.get_task("bumper").episode(Strict.table)
    random, kind = np.random.default_rng(5), cl.get_task("bumper").response
    keys = population.respond(population.draw(random, 1000), population.cues(episode), random)[0]
    passed = keys[:, 19] == episode.answer
    assert found.dismissed == pytest.approx(1 - passed.mean(), abs=0.08)
    whole = np.mean([kind.score(row, episode.answer) for row in keys])
    assert found.expected[0].means == pytest.approx({"whole": whole, "cut": 20}, abs=8)
    assert (found.trials, "dismisses" in found.notes[0]) == (2, True)


def test_a_response_after_the_time_limit_is_none():
    study = edited("{ hint = true }", "{ hint = true }\ntime_limit_s = 1.5")
    means = power(study, "hint", measure="rt", **QUICK).expected[0].means
    assert means["true"] < np.log(1.5) < means["false"]


def test_levels_with_scenes_of_their_own_are_pointed_out():
    study = check_power.Sampled("plinko", {"a": WORLDS[:3], "b": WORLDS[3:6]}, 3)
    assert "have different scenes" in power(study, **QUICK).notes[0]


def test_a_task_without_a_population_has_people_who_are_alike():
    study = check_power.Sampled(
        "collision", dict.fromkeys("ab", cl.get_task("collision").generate(1)), 1
    )
    assert "no fitted population" in power(study, agent="random", **QUICK).notes[-1]
    with pytest.raises(cl.InputError, match="no response times"):
        power(study, measure="rt")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"contrast": "hnit"}, "study.toml: no label 'hnit' .* are block, .*hint"),
        ({"contrast": "group=young,odl"}, "did you mean 'old'"),
        ({"contrast": {"hint": [True]}}, "two levels of hint, as in hint=false,true"),
        ({"contrast": ["hint", "hint"]}, "each only once"),
        ({"models": ["uniform", "uniform"]}, "two different agents"),
        ({"models": ["uniform", "nearest"], "effect": 1}, "takes no"),
        ({"effect": 5}, "can be from -"),
        ({"alpha": 5}, "below 1"),
        ({"people": 3}, "from 4 to"),
        ({"trials": 100_000, "simulations": 1000}, "too many"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(cl.InputError, match=cause):
        power("study.toml", **QUICK | options)


def test_the_power_is_that_of_subsampling_real_people(data):
    real = cl.load_data("plinko2022").select_scenes(np.arange(50))
    level = get_analysis("plinko").difficulty(real.scenes)
    case = check_power.Case("", real, {name: level[name] for name in ("easy", "hard")}, "accuracy")
    rows = np.array(list(check_power.compare(case, simulations=1, resamples=2)))
    assert rows[:, 2] == pytest.approx(rows[:, 3], abs=0.15)
    assert rows[0, 3] < 0.9
