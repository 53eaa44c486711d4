"""Invalid answers, resuming, batches, frames, files of predictions and merged results."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import caromlab as cl
from caromlab.agents.bench import description
from caromlab.agents.bench.suites import choose_suites, load_suite
from caromlab.envs.errors import InputError
from caromlab.envs.footage import stimulus_name
from caromlab.services.benchmarking import bench
from caromlab.services.leaderboard import save_benchmark

pytestmark = pytest.mark.usefixtures("here")

HERE = "tests.agents.bench.test_slow_models"
FORMATS = Path(__file__).parents[2] / "formats"
FEW = {"baselines": False, "jobs": 1, "limit": 6}
CALLS = []


def fragile(observation, gain=1.0):
    CALLS.append(observation)
    if len(CALLS) == 9:
        raise ConnectionError("the server went away")
    return "I would say the left one" if len(CALLS) == 3 else int(gain * observation[0] > 0)


def soft(observation):
    odds = np.exp(np.sin(7 * observation[:3].astype(float)))
    return odds / odds.sum()


class Batched:
    batch_size = 4

    def instruct(self, cues):
        CALLS.append(cues)

    def act_batch(self, observations):
        return [*map(soft, observations)]


class Watcher:
    obs_type, size, history = "vision", 48, 2

    def act(self, frames):
        CALLS.append(frames)
        return 1


@pytest.fixture(autouse=True)
def no_calls():
    CALLS.clear()


def test_a_stopped_run_resumes_with_only_its_own_answers(cli):
    command = ["bench", f"{HERE}:fragile", "--suite", "plinko-ood", "--limit", 12, "--jobs", 1]
    command += ["--no-baselines", "--out", "board"]
    stopped = cli(*command)
    assert (stopped.code, len(CALLS)) == (1, 9)
    assert "will get 12 calls" in stopped.err
    assert "will get 12 calls" in cli(*command[:-1], "other", "--set", "gain=-1").err
    resumed = cli(*command)
    assert (resumed.code, len(CALLS)) == (0, 9 + 12 + 4)
    assert "will get 4 calls" in resumed.err
    assert "8.33% of its answers on plinko-ood-v1 were invalid" in resumed.err
    assert sorted(path.name for path in Path("board").iterdir()) == [
        "leaderboard.html",
        "results.json",
    ]
    assert "gain=-1" in Path("other/leaderboard.html").read_text("utf-8")
    suite = json.loads(Path("board/results.json").read_text())["suites"]["plinko-ood-v1"]
    third = suite["agents"][f"{HERE}:fragile"]["predictions"]["ood_2"]
    assert (third["invalid"], third["belief"]) == ([[True]], [[[1 / 3] * 3]])


def test_saved_answers_are_not_those_of_another_agent_under_the_same_label():
    for answer in (0, 2):
        agent = {"mine": lambda observation, answer=answer: answer}
        result = bench(agent, "plinko-ood", journal="kept", **FEW)
        assert result.standings["plinko-ood"].entries["mine"].belief[:, answer].all()


def test_saved_answers_are_not_those_of_other_weights(monkeypatch):
    monkeypatch.setattr(description, "_read", set())
    description.note_read("open", ("weights.txt", "r", 0))
    agent = {"mine": lambda observation: int(Path("weights.txt").read_text("utf-8"))}
    for answer, text in enumerate(["0", "1 "]):
        Path("weights.txt").write_text(text)
        result = bench(agent, "plinko-ood", journal="kept", **FEW)
        assert result.standings["plinko-ood"].entries["mine"].belief[:, answer].all()


def test_a_run_without_a_valid_answer_is_asked_again():
    agent = {"mine": lambda observation: 1 if Path("key").exists() else None}
    assert bench(agent, "plinko-ood", journal="kept", **FEW).failures
    Path("key").touch()
    assert not bench(agent, "plinko-ood", journal="kept", **FEW).failures


def test_a_built_in_model_believes_on_a_short_suite_what_it_does_on_the_whole():
    suites = ["bumper-occluded", "bumper-occluded-short"]
    whole, short = bench(["online", "oracle"], suites, **FEW | {"limit": 3}).standings.values()
    assert short.entries["oracle"].skill["score"].value == 120
    expected = whole.entries["online"].belief[short.loaded.rows]
    np.testing.assert_array_equal(short.entries["online"].belief, expected)


def test_batches_give_the_same_results_and_never_show_a_scenes_future():
    said = []
    result = bench([soft, Batched], "bumper-ood", short=True, announce=said.append, **FEW)
    entries = result.standings["bumper-ood-short"].entries
    np.testing.assert_equal(*(tuple(entries[name].entry.answers) for name in ("soft", "Batched")))
    assert f"Batched will get {len(CALLS)} calls" in said[1]
    assert max(map(len, CALLS)) == 4
    assert all(len({cue.time_s for cue in cues}) == 1 for cues in CALLS)


def test_a_vision_agent_sees_the_frames_of_each_moment_on_a_board_of_its_own():
    result = bench([Watcher, "nearest"], "bumper-occluded-short", **FEW)
    standing = result.standings["bumper-occluded-short"]
    assert [board.track for board in standing.boards] == ["state", "vision"]
    shown = standing.loaded.episodes
    expected = [cl.vision_frames(each.scene, each.steps, size=48, history=2) for each in shown]
    np.testing.assert_array_equal(CALLS, np.concatenate(expected))
    CALLS.clear()
    cl.predict(Watcher, shown[0].scene)
    np.testing.assert_array_equal(CALLS[9], expected[0][0])


@pytest.mark.parametrize("suite", ["plinko-ood", "bumper-ood-short", "collision-ood"])
def test_a_file_of_predictions_scores_as_its_agent_does(suite):
    data = load_suite(*choose_suites([suite]), 0, 6).data
    scenes = list({scene.name: scene for scene in data.scenes}.values())
    rows = cl.predict("oracle", scenes).reverse()
    rows = rows.with_columns(pl.col("scene").replace({s.name: stimulus_name(s) for s in scenes}))
    text = rows.rename({"scene": "Stimulus"}).write_csv(separator=";", decimal_comma=True)
    Path("mine.csv").write_text(text, "utf-16")
    result = bench("oracle", suite, predictions="mine.csv", saw="vision", **FEW)
    own, read = (each.skill for each in result.standings[suite].entries.values())
    key = next(iter(own))
    assert read[key].value == pytest.approx(own[key].value, abs=0.02)


def test_rows_that_are_missing_extra_or_repeated_are_named():
    def score(*rows):
        Path("mine.csv").write_text("\n".join(["scene,response", *rows]))
        return bench(predictions="mine.csv", suites="plinko-ood", **FEW)

    good = [f"ood_{index},2.0" for index in range(5)]
    with pytest.raises(InputError, match=r"missing: ood_5; .*answers: ood_1; .*suite: odd_5"):
        score(*good, "ood_1,3", "odd_5,1")
    extra, repeated, invalid = score(*good, "ood_5,no idea", "ood_1,2.0", "ood_77,1").notes
    assert (extra[-6:], repeated[-5:]) == ("ood_77", "ood_1")
    assert "16.7% of its answers" in invalid
    assert invalid.endswith("ood_5: a response is 1, 2, 3; not 'no idea'")


def test_a_file_is_never_scored_as_another_suite_that_it_happens_to_cover():
    scenes = load_suite(*choose_suites(["bumper-occluded"]), 0, 2).data.scenes
    rows = cl.predict("nearest", scenes)
    rows[1:].write_csv("mine.csv")
    with pytest.raises(InputError, match=r"occluded-v1: 1 row is missing: test_0 at 0\.1 s"):
        bench(predictions="mine.csv", suites="bumper-occluded", **FEW | {"limit": 2})
    suites = ["bumper-test", "bumper-occluded"]
    with pytest.raises(InputError, match="name one with --suite"):
        bench(predictions="mine.csv", suites=suites, **FEW | {"limit": 1})


def test_separate_runs_merge_into_the_board_of_one_run():
    save_benchmark(bench(soft, "bumper-ood-short", runs=2, **FEW), "first")
    merged = bench("nearest", "bumper-ood-short", merge="first", runs=2, **FEW)
    together = bench([soft, "nearest"], "bumper-ood-short", runs=2, **FEW)
    assert merged.to_frame().equals(together.to_frame())
    with pytest.raises(InputError, match=r"with a limit of 6, but .* with a limit of 5"):
        bench(soft, "bumper-ood-short", merge="first", **FEW | {"limit": 5})
    older = Path("first/results.json").read_text().replace("short-v1", "short-v0")
    Path("older.json").write_text(older)
    with pytest.raises(InputError, match=r"short-v1 with a limit of 6, but older\.json has"):
        bench(merge=["first", "older.json"])


def test_stored_results_of_each_format_still_open(cli):
    files = [FORMATS / f"results-v{version}.json" for version in (1, 2)]
    assert cli("bench", "--merge", *files, "--out", "board").code == 0
    merged = json.loads(Path("board/results.json").read_text())["suites"]
    for file in files:
        for name, suite in json.loads(file.read_text())["suites"].items():
            for agent, saved in suite["agents"].items():
                assert merged[name]["agents"][agent]["skill"] == saved["skill"]
