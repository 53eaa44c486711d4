"""A model that learns, beside a real hub and its recording."""

import json
import shutil

import numpy as np
import pytest

from caromlab.agents.registry import find_agent, make_agent
from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.forecasting import forecast
from caromlab.services.live.learner import LiveLearner
from caromlab.services.live.model import LiveModel
from caromlab.services.records.loading import load_recording
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.settings import ModelSettings
from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.task import KeyEdge, Prediction, Scene, Session, Traits, Trial
from tests import recordings
from tests.support import collect


def test_live_beliefs_are_those_of_forecast_through_a_redo_and_a_restart(tmp_path):
    task, path, rig = get_task("plinko"), tmp_path / "p.sqlite", make_rig("plinko")
    said, beliefs = [], {}
    with (
        running_hub(path) as address,
        Bus(address, "window", [Prediction, Traits]) as window,
        Bus(address, "model", [Scene, Trial]) as bus,
    ):

        def start():
            learner = LiveLearner(find_agent("personal", "plinko"), path, rig.stimuli.seed)
            agent = make_agent("personal", "plinko")
            return LiveModel(agent, rig, ModelSettings("personal"), bus, learner)

        def predictions(wait_s):
            model.step()
            said.extend(heard := window.poll(0.002))
            return [message for message in heard if isinstance(message, Prediction)]

        window.send(Session(participant="p", task="plinko"))
        model = start()
        endings = ["practice", "end", "redo", "end", "abort", "restart", "timed_out", "end"]
        for number, (ending, world) in enumerate(zip(endings, task.generate(8, 7), strict=True), 1):
            if ending == "restart":
                model = start()
            shown = {"name": world.name, "scene": encode_scene(task, world)}
            window.send(Scene(trial=number, practice=ending == "practice", **shown))
            beliefs[world.name] = [*collect(predictions, 1)[0].belief.values()]
            window.send(Trial(trial=number, event="onset"))
            if ending == "timed_out":
                window.send(Trial(trial=number, event="end", flags=[ending]))
            elif ending != "abort":
                window.send(Trial(trial=number, event="end", response="1", rt_s=number / 2))
            if ending == "redo":
                collect(
                    lambda _: predictions(0) or [m for m in said[-1:] if m.topic == "traits"], 1
                )
            if ending in ("redo", "abort"):
                window.send(Trial(trial=number, event="abort"))
    offline = forecast("personal", path).beliefs
    assert len(offline) == 4
    for _, name, *belief in offline.rows():
        assert beliefs[name] == pytest.approx(belief, abs=1e-12)
    traits = [message for message in said if isinstance(message, Traits)]
    assert [message.trials for message in traits] == [0, 1, 2, 1, 2, 2, 3]
    assert traits[4].estimates == traits[5].estimates
    (page := PageState()).update(traits, 1.0)
    shown = json.loads(page.parts()["traits"])["personal"]
    assert shown["estimates"]["slowness"] == list(traits[-1].estimates["slowness"])
    last = load_recording(path).traits.filter(trait="slowness").row(-1, named=True)
    assert (last["mean"], last["sd"]) == traits[-1].estimates["slowness"]
    assert (last["model"], last["trials_learnt"]) == ("personal", 3)


def test_a_later_session_goes_on_from_the_same_persons_earlier_ones(tmp_path):
    names = ["p", "p+b", "q", "p+a", "p+later"]
    for name in names:
        shown = [Session(t=0, participant=name[0], task="bumper"), *recordings.trial(1, 1.0)]
        recordings.record(tmp_path / f"{name}.sqlite", shown)
    exported = load_recording(tmp_path).trials["recording"]
    assert [*exported.str.strip_suffix(".sqlite")] == ["p", "p+b", "p+a", "p+later", "q"]
    shutil.copy(tmp_path / "p+b.sqlite", tmp_path / "p+b copy.sqlite")
    (tmp_path / "p+damaged.sqlite").write_text("not a recording")
    learner = LiveLearner(find_agent("personal", "bumper"), tmp_path / "p+a.sqlite", 0)
    learner.catch_up()
    assert learner.trials == 3
    belief = learner.agent.beliefs(get_task("bumper").episode(recordings.TABLE).observations, 0)
    own = [tmp_path / f"{name}.sqlite" for name in names if name != "q"]
    offline = forecast("personal", own).beliefs["p_none", "p_red", "p_green"]
    np.testing.assert_allclose(belief, offline[-len(belief) :].to_numpy())


def test_held_keys_are_learnt_with_the_swap_undone_and_only_as_far_as_they_were_shown(tmp_path):
    pages = []

    class Notebook:
        def act(self, observation):
            return 0

        def learn(self, observations, outcomes, rt_s):
            pages.append((observations, outcomes.tolist()))
            return {"keys": (len(pages), 0)}

    cut_short = [
        recordings.scene(7, 12.8),
        Trial(t=13.0, trial=7, event="onset"),
        KeyEdge(t=13.25, action="green", down=True),
        Trial(t=13.45, trial=7, event="end", flags=["timed_out"]),
    ]
    path = recordings.record(tmp_path / "p.sqlite", [*recordings.session(), *cut_short])
    learner = LiveLearner(find_agent(Notebook, "bumper"), path, 0)
    assert learner.catch_up()
    assert not learner.catch_up()
    observations, outcomes = zip(*pages, strict=True)
    whole = get_task("bumper").episode(recordings.TABLE).observations
    assert outcomes == (*[[0] * 3 + [1] * (len(whole) - 3)] * 2, [0, 0, 2, 2])
    np.testing.assert_equal(observations, (whole, whole, whole[:4]))
    assert learner.estimates == {"keys": (3, 0)}
