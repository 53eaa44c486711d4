import json
from pathlib import Path

import pytest

from caromlab.agents.fitting.fit_file import save_fit
from caromlab.agents.loading.fit_format import load_fit
from caromlab.agents.registry import find_agent
from caromlab.envs.errors import InputError

STORED = Path(__file__).parents[2] / "formats" / "fit-v1.json"


def test_the_stored_example_stands_for_its_agent_and_settings_override_it():
    recipe = find_agent(str(STORED), "bumper", {"beta": "2"})
    assert (recipe.name, recipe.params.lag_s, recipe.params.beta) == ("online", 0.953647, 2.0)


def test_only_version_2_says_whether_the_people_were_simulated():
    assert load_fit(STORED).simulated is None
    assert load_fit(STORED.with_name("fit-v2.json")).simulated is True


def test_version_3_holds_a_likelihood_and_each_person():
    fit = load_fit(file := STORED.with_name("fit-v3.json"))
    assert (fit.likelihood.trials, len(fit.each_person.people)) == (60, 3)
    assert find_agent(file, "plinko").rates == {"lapse": fit.params["response.lapse"]}
    assert find_agent(STORED, "bumper").rates["lapse"] == 0.01


def test_a_fit_is_saved_as_it_was_and_not_replaced_unasked(tmp_path):
    save_fit(load_fit(STORED), tmp_path / "a.json")
    assert load_fit(tmp_path / "a.json") == load_fit(STORED)
    with pytest.raises(InputError, match="already exists"):
        save_fit(load_fit(STORED), tmp_path / "a.json")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4, "more": 1}, "newer than this caromlab"),
        ({"format": "caromlab-scene"}, "not a fit file"),
        ({"params": {"lag": 1}}, "did you mean 'lag_s'"),
        ({"params": {"lag_s": -1}}, "lag_s"),
        ({"task": "plinko"}, "is a plinko agent"),
        ({"task": "pong"}, "no task 'pong'"),
        ({"agent": "onlin"}, "did you mean 'online'"),
        ({"agent": "a.json"}, "not another fit file"),
    ],
)
def test_a_bad_fit_file_is_named_with_the_cause(tmp_path, change, cause):
    (file := tmp_path / "a.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(InputError, match=rf"a\.json.*{cause}"):
        find_agent(str(file), "bumper")
