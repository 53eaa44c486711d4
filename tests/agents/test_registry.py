import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from caromlab.agents.agent import Decision
from caromlab.agents.loading.checked import AgentError, CheckedAgent, adapt
from caromlab.agents.loading.parameters import settings_by_agent
from caromlab.agents.predict import predict
from caromlab.agents.registry import find_agent, make_agent
from caromlab.envs.errors import InputError
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task

OUTSIDE = "tests.agents.outside_agents"
ROW = np.zeros(21, np.float32)


@pytest.fixture(scope="module")
def worlds():
    return split_scenes("plinko", "test", 30)


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("sequental", {}, "did you mean 'sequential'"),
        ("online", {}, "online is a bumper agent"),
        ("sequential", {"treshold": "1"}, "no parameter 'treshold'; did you mean 'threshold'"),
        ("sequential", {"threshold": "high"}, "sequential: Expected `float`.*`threshold`"),
        ("sequential", {"runs": "0"}, ">= 1"),
        (f"{OUTSIDE}:near_hole", {"shift": "nan"}, "not NaN"),
        (f"{OUTSIDE}:absent", {}, "cannot be imported: AttributeError"),
        (f"{OUTSIDE}:HOLE_X", {}, "an agent is a function"),
        ("absent.json", {}, "absent.json: no such fit file"),
    ],
)
def test_a_bad_name_or_setting_names_the_cause(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        make_agent(name, "plinko", settings)


@pytest.mark.parametrize("name", ["mine", "mine.py"])
def test_a_module_without_its_function_is_told_what_to_add(own_folder, name):
    (own_folder / "mine.py").touch()
    with pytest.raises(InputError, match=r"function or class in mine\.py, as in mine:act$"):
        make_agent(name, "plinko")


def test_text_settings_take_the_parameters_types():
    params = find_agent("sequential", "plinko", {"runs": "7", "bandwidth": "25"}).params
    assert (params.runs, params.bandwidth, params.threshold) == (7, 25.0, 0.95)


@pytest.mark.parametrize("name", ["mine:act", "mine.py:act", "mine:Policy", "mine:policy"])
def test_the_current_folder_is_importable_and_keywords_are_settings(own_folder, name):
    (own_folder / "mine.py").write_text(
        "def act(observation, hole=0):\n    return hole\n"
        "class Policy:\n    def __init__(self, hole=0):\n        self.hole = hole\n"
        "    def act(self, observation, hole=None):\n        return int(hole or self.hole)\n"
        "policy = Policy()\n"
    )
    assert make_agent(name, "plinko", {"hole": "2"}).act(ROW).action == 2


def test_other_defaults_and_unresolved_annotations_are_left_alone(own_folder):
    (own_folder / "mine.py").write_text(
        "import numpy\n"
        "def act(row: 'Absent' = None, weights=numpy.ones(3), seen=[], hole: 'int' = 0):\n"
        "    return hole + int(weights[0])\n"
    )
    assert make_agent("mine:act", "plinko", {"hole": "1"}).act(ROW).action == 2


def test_a_plugin_is_found_by_its_entry_point(own_folder):
    (info := own_folder / "their_lab-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: their-lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[caromlab.agents]\nmiddle = {OUTSIDE}:constant\n")
    sys.path.append(str(own_folder))
    assert make_agent("middle", "bumper").act(ROW).action == 1


@pytest.mark.parametrize("answer", [2, 2.0, np.int8(2), np.array(2), np.array([2]), [0, 0, 1]])
def test_an_action_may_come_in_any_usual_form(answer):
    decision = CheckedAgent(None, lambda _: answer, get_task("plinko").response).act(ROW)
    assert (decision.action, decision.belief.tolist()) == (2, [0, 0, 1])


@pytest.mark.parametrize(
    "answer",
    [3, -1, 0.5, True, None, "red", [1, 1, 1], [2, -1, 0], [np.nan, 0, 1], (1, None), {"action": 1},
     Decision(0, np.ones(2) / 2), Decision(0, np.eye(3)[0], np.inf)],
)  # fmt: skip
def test_a_bad_answer_is_refused(answer):
    with pytest.raises(AgentError):
        CheckedAgent(None, lambda _: answer, get_task("plinko").response).act(ROW)


def test_outside_code_gets_another_seed_on_each_scene(worlds):
    class Guesser:
        def reset(self, seed):
            self.random = np.random.RandomState(seed)

        def act(self, observation):
            return self.random.randint(3)

    guesser = Guesser()
    agent = adapt(guesser, guesser.act, "plinko")
    first, again = (predict(agent, get_task("plinko"), worlds).action for _ in range(2))
    assert set(first) == {0, 1, 2}
    assert first.tolist() == again.tolist()


@pytest.mark.parametrize("name", ["plinko", "bumper"])
def test_a_pixel_agent_sees_what_the_environment_shows(name):
    task, scenes, seen = get_task(name), split_scenes(name, "test", 1), []

    def look(image):
        seen.append(image)
        return 0

    look.obs_type = "pixels"
    predict(adapt(look, look, name), task, scenes)
    options = {"swap_colours": False} if name == "bumper" else {}
    env = gymnasium.make(task.env_id, scenes=scenes, obs_type="pixels", **options)
    shown = [env.reset(seed=0)[0], *(env.step(0)[0] for _ in seen[1:])]
    np.testing.assert_array_equal(seen, shown)


def test_a_search_policy_plays_plinko_with_its_collisions_as_effort(worlds):
    found = predict(f"{OUTSIDE}:two_looks", get_task("plinko"), worlds)
    assert set(found.action) == {0, 2}
    assert found.log_effort.min() >= np.log(2)
    assert np.ptp(found.log_effort) > 0


def test_a_search_policy_that_never_answers_guesses(worlds):
    agent = make_agent(f"{OUTSIDE}:never_answers", "plinko")
    assert (
        agent.act(get_task("plinko").episode(worlds[0]).observations[0]).belief.tolist()
        == [1 / 3] * 3
    )
    assert agent.simulations == 100


def test_a_setting_for_one_agent_beats_one_for_all():
    shared = settings_by_agent(["a", "m:f"], {"m:f:k": 2, "k": 1})
    assert shared == {"a": {"k": 1}, "m:f": {"k": 2}}
    with pytest.raises(InputError, match="names no given agent"):
        settings_by_agent(["a"], {"b:k": 1})


def test_making_a_model_loads_no_library_that_only_analysis_needs():
    program = (
        "import sys; from caromlab.agents.registry import make_agent\n"
        "make_agent('sequential', 'plinko'), make_agent('online', 'bumper')\n"
        "print(*{'polars', 'scipy.special', 'matplotlib', 'loky'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
