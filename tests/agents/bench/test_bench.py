import json
from contextlib import closing

import numpy as np
import psutil
import pytest

from caromlab.agents.bench.arena import Arena, Match, Turn, maker
from caromlab.agents.bench.run import benchmark
from caromlab.agents.bench.suites import choose_suites, load_suite
from caromlab.agents.fitting.journal import Journal
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.predict import predict
from caromlab.agents.scoring.scores import score
from caromlab.envs.errors import InputError
from caromlab.services.leaderboard import save_benchmark
from caromlab.services.leaderboard.tables import failure_lines
from tests.pages import check_page
from tests.studies import study

OUTSIDE = "tests.agents.outside_agents"
ALONE = Compute(jobs=1)


@pytest.fixture(scope="module")
def with_people(data, in_process):
    agents, suites = [f"{OUTSIDE}:constant"], ["plinko2022", "jtap2025-short"]
    with in_process(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("caromlab.agents.bench.suites.load_study", study)
        return benchmark(agents, suites=suites, compute=ALONE)


def test_a_suites_scenes_change_only_with_its_version():
    loaded = {
        s.name: load_suite(s, 0, 24).data
        for s in choose_suites(["plinko", "bumper"])
        if not s.study
    }
    found = {name: "".join(map(str, data.answers[:24])) for name, data in loaded.items()}
    assert found == {
        "plinko-test-v1": "210122212121111111012020",
        "plinko-ood-v1": "102011120201121000002200",
        "bumper-test-v1": "222121211222222112221111",
        "bumper-ood-v1": "122112221212112121211211",
        "bumper-qualitative-v1": "122121121222211122212112",
        "bumper-occluded-v1": "112221211112221212212211",
    }


def test_always_red_scores_the_same_as_no_key_and_is_unlike_people(with_people):
    entry = with_people.standings["jtap2025-short-v3"].entries[f"{OUTSIDE}:constant"]
    assert entry.skill["score"].value == pytest.approx(20)
    assert entry.likeness["choice_r"].low < 0 < entry.likeness["choice_r"].high


def test_swaps_are_undone_for_an_agent_that_knows_the_answer(with_people):
    standing = with_people.standings["jtap2025-short-v3"]
    assert 10 < standing.loaded.swapped.sum() < 40
    assert standing.entries["oracle"].skill["score"].value > 80


def test_likeness_is_that_of_the_agents_own_predictions(with_people):
    people, standing = study("plinko2022"), with_people.standings["plinko2022-v2"]
    own = predict("sequential", people.task, people.scenes)
    expected, entry = score(people, own.belief, own.log_effort), standing.entries["sequential"]
    expected["divergence"] = np.square(own.belief - people.shares).sum(axis=1).mean()
    for name, figure in entry.likeness.items():
        assert figure.low < figure.value == pytest.approx(expected[name])
    assert entry.skill["accuracy"].value == np.mean(own.action == people.answers)
    assert 0.9 < entry.share_of_ceiling["judgment_r"].value < 1
    assert 0.2 < entry.share_of_ceiling["judgment_rmse"].value < 0.5
    assert standing.people["accuracy"].value == pytest.approx(0.715, abs=0.001)
    levels = [each["accuracy"].value for each in entry.by_difficulty.values()]
    assert levels == sorted(levels, reverse=True)
    correct = people.shares[np.arange(150), people.answers]
    hard = standing.people_by_difficulty["hard"]["accuracy"].value
    assert hard == pytest.approx(correct[standing.levels["hard"]].mean())


def test_a_paired_difference_is_tighter_than_its_two_figures(with_people):
    standing = with_people.standings["plinko2022-v2"]
    paired = standing.differences("uniform")["accuracy"].resamples.var()
    apart = [standing.entries[name].skill["accuracy"] for name in ("uniform", "sequential")]
    assert paired < 0.7 * sum(each.resamples.var() for each in apart)


def test_the_leaderboard_shows_every_agent_and_picture(with_people, browser, tmp_path):
    page_file, results = save_benchmark(with_people, tmp_path)
    page = browser.new_page()
    page.goto(page_file.as_uri())
    assert page.locator("h2").all_inner_texts() == ["plinko2022-v2", "jtap2025-short-v3", "Method"]
    assert f"{OUTSIDE}:constant" in page.locator("table").first.inner_text()
    assert "red and green trade places" in page.locator("figcaption").last.inner_text()
    assert page.locator("figure.chart:has(img)").count() == 4
    page.close()
    document = json.loads(results.read_text())
    assert f"{OUTSIDE}:constant" in check_page(browser, page_file, document["tables"])
    assert document["seeds"] == [0]
    assert "numba" in document["versions"]
    assert len(document["suites"]["jtap2025-short-v3"]["agents"]["online"]["least_alike"]) == 4


def test_agents_that_fail_are_reported_and_the_others_results_are_kept():
    names = ["exits", "guesses"]
    before = set(psutil.Process().children())
    result = benchmark(
        [f"{OUTSIDE}:{name}" for name in names],
        suites=["plinko-ood"],
        limit=100,
        baselines=False,
        compute=ALONE,
    )
    (exited,) = failure_lines(result)
    assert "crashed: its process ended with code 7" in exited
    (kept,) = result.standings["plinko-ood-v1"].entries.values()
    assert kept.skill["accuracy"].value == pytest.approx(1 / 3, abs=0.1)
    assert set(psutil.Process().children()) <= before


def test_a_failure_names_its_cause_and_its_scene(here):
    agents = [f"{OUTSIDE}:{name}" for name in ("raises", "out_of_range", "absent")]
    result = benchmark(agents, suites=["plinko-ood"], limit=5, baselines=False, compute=ALONE)
    raised, answered, absent = failure_lines(result)
    assert "crashed: ZeroDivisionError" in raised
    assert "(plinko-ood-v1 at ood_0)" in raised
    assert "1 // 0" in result.failures[0].traceback
    assert result.failures[0].traceback.count("File ") == 1
    assert "bad answer: an action is a whole number from 0 to 2, not 3" in answered
    assert "did not load: cannot be imported" in absent


def test_the_earliest_fault_is_found_in_whatever_order_the_jobs_come(here):
    agent, episodes = f"{OUTSIDE}:raises", load_suite(*choose_suites(["plinko-ood"]), 0).episodes
    match = Match(agent, "plinko-ood-v1", "plinko")
    with closing(Arena({(agent, "plinko"): maker(agent, "plinko", {})}, 60, Journal())) as arena:
        found = [
            arena.play(match, [Turn(first, [episodes[first]], 0, "")]).scene
            for first in (50, 0, 25)
        ]
    assert found == [50, 0, 0]


def test_an_agent_that_hangs_is_stopped_once(cli):
    suites = ["--suite", "plinko-test", "--suite", "plinko-ood"]
    result = cli("bench", f"{OUTSIDE}:hangs", *suites, "--timeout", 0.5, "--limit", 2, "--jobs", 1)
    assert result.code == 1
    assert "hung: no decision within 0.5 s (plinko-test-v1 at test_0)" in result.err
    assert "not run: it hung on plinko-test-v1 (plinko-ood-v1)" in result.err


def test_an_agent_that_draws_from_numpy_gets_the_same_results_on_any_cores():
    options = {"suites": ["plinko-ood"], "baselines": False, "runs": 2, "limit": 60}
    one, two = (
        benchmark([f"{OUTSIDE}:guesses"], compute=Compute(jobs), **options)
        .standings["plinko-ood-v1"]
        .entries[f"{OUTSIDE}:guesses"]
        .belief
        for jobs in (1, 2)
    )
    np.testing.assert_array_equal(one, two)
    assert set(one.ravel()) == {0, 0.5, 1}


def test_a_missing_study_is_noted_unless_it_was_asked_for(cli, monkeypatch, tmp_path, here):
    monkeypatch.setenv("CAROMLAB_DATA", str(tmp_path))
    result = cli(
        "bench", f"{OUTSIDE}:two_looks", "--no-baselines", "--suite", "plinko", "--limit", 6
    )
    assert result.code == 0
    assert "plinko2022-v2 was skipped" in result.err
    assert "2.000 \N{PLUS-MINUS SIGN}0.00" in result.out
    assert cli("bench", "uniform", "--suite", "plinko2022").code == 1


@pytest.mark.parametrize(
    ("agents", "options", "cause"),
    [
        ([], {}, "at least one agent"),
        (["unifrom"], {}, "did you mean 'uniform'"),
        (["uniform"], {"suites": ["plinko-odd"]}, "did you mean 'plinko-ood'"),
        (["uniform"], {"suites": ["bumper"]}, "none of these suites"),
        (["uniform"], {"settings": {"sample": 1}}, "did you mean 'samples'"),
        (["uniform"], {"against": "online"}, "not among the agents"),
    ],
)
def test_a_mistake_in_the_request_is_refused_before_any_play(agents, options, cause):
    with pytest.raises(InputError, match=cause):
        benchmark(agents, **options)


def test_unless_it_is_asked_for_a_task_of_other_actions_is_no_failure(monkeypatch, here):
    suites = [s._replace(size=5) for s in choose_suites(["toy-choice", "toy-point"])]
    monkeypatch.setattr("caromlab.agents.bench.run.choose_suites", lambda asked: suites)
    result = benchmark({"second": lambda observation: 1}, baselines=False)
    assert (list(result.standings), result.failures) == (["toy-choice-test-v1"], [])
    assert result.notes == ["second: not run on toy-point-test-v1, which takes other actions"]
    assert len(benchmark([lambda observation: 1], suites=suites, baselines=False).failures) == 1


def test_an_agent_whose_first_choices_pass_for_ratings_is_not_failed_on_them(monkeypatch, here):
    suites = [s._replace(size=5) for s in choose_suites(["plinko-test", "collision-test"])]
    monkeypatch.setattr("caromlab.agents.bench.run.choose_suites", lambda asked: suites)
    agent = {"mine": lambda observation: 1 if observation[0] > 0 else 2}
    result = benchmark(agent, baselines=False, compute=ALONE)
    assert (list(result.standings), list(result.failures)) == (["plinko-test-v1"], [])
