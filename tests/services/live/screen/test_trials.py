"""Each response type, in the default presentation of a task that has none of its own."""

import msgspec
import numpy as np
import pytest

from caromlab.envs.responses.keys import HeldKeys
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import Episode, get_task
from caromlab.services.live.screen.display import Drag, Press
from caromlab.services.rig.procedure import TaskProcedure
from caromlab.services.runtime.keys import input_events
from caromlab.streaming.messages.gaze import Look
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Click, KeyEdge, Phase, Prediction, Scene, Trial
from tests.services.live.experiment.rehearsal import Rehearsal, tap

SCREEN = {"width_px": 1000, "height_px": 500, "width_cm": 40, "height_cm": 20}
"""The field of 200 x 100 lies from (100, 50) to (900, 450), and the slider from 250 to 750."""
SLIDER_Y = 465


def one_trial(task, *cues, **tables):
    stimuli = {"generate": True, "trials": 1}
    rehearsal = Rehearsal(task, screen=SCREEN, stimuli=stimuli, **tables)
    return rehearsal.on(Trial, *cues, event="onset")


def scene_of(rehearsal):
    (announced,) = rehearsal.of(Scene)
    return decode_scene(announced.scene, announced.name)[1]


def test_the_fourth_of_four_options_has_the_key_4():
    done = one_trial("toy-choice", *tap(0.5, "4")).run()
    assert (done.ends[0].response, done.ends[0].answer) == ("d", "abcd"[int(scene_of(done).x / 50)])


def test_held_keys_on_a_still_scene_are_read_at_each_decision(monkeypatch):
    task = get_task("toy-choice")
    episode = Episode(np.zeros((4, 2), np.float32), np.array([0.25, 0.5, 0.75, 1.0]), 2)
    monkeypatch.setattr(type(task), "response", HeldKeys(["a", "b", "c"]))
    monkeypatch.setattr(type(task), "episode", lambda *_: episode)
    done = one_trial("toy-choice", *tap(0.3, "1", 0.1), *tap(0.45, "2", 0.4), *tap(0.9, "3", 1))
    (end,) = done.run().ends
    assert (end.response, end.answer, end.rt_s, end.score) == (
        "c",
        "b",
        0.5,
        20 + 50 - 25,
    )


def test_a_click_in_the_scene_answers_and_one_beside_it_does_not():
    done = one_trial("toy-point", (0.3, Press(99, 200)), (0.7, Press(500, 130))).run()
    (end,), (click,), scene = done.ends, done.of(Click), scene_of(done)
    assert end.response == click.value == (100, 20)
    assert (click.x_px, click.y_px, end.answer) == (500, 130, (scene.x, scene.y))
    assert end.rt_s == click.t - done.of(Trial, event="onset")[0].t == pytest.approx(0.7, abs=0.003)
    assert end.score == pytest.approx(0.5 ** (np.hypot(scene.x - 100, scene.y - 20) ** 2 / 400))
    assert {view.rings[0].at_px for t, view in done.views if view.rings} == {(500, 130)}


@pytest.mark.parametrize(
    ("task", "early", "late", "expected"),
    [
        ("toy-point", Press(200, 200), [(0.5, Press(500, 130))], (100, 20)),
        ("toy-rating", Press(300, SLIDER_Y), [(0.5, Press(500, SLIDER_Y)), *tap(0.6, "space")], 50),
    ],
)
def test_a_button_that_went_down_before_the_onset_is_no_response(task, early, late, expected):
    rehearsal = one_trial(task, (0.1, Drag(*early)), *tap(0.2, "space"), *late)
    rehearsal.on(Scene, (0.1, early))

    def flip(frame):
        """The button goes down again while the stimulus is on its way to the screen."""
        if frame.photodiode and not rehearsal.of(Trial):
            rehearsal.later(0, early)
        rehearsal.sleep(0.001)

    rehearsal.flip = flip
    assert [end.response for end in rehearsal.run().ends] == [expected]


def test_a_slider_has_no_handle_at_first_and_answers_only_when_it_is_confirmed():
    cues = [
        *tap(0.1, "space"),
        (0.2, Press(500, 200)),
        (0.25, Drag(500, SLIDER_Y)),
        (0.3, Press(300, SLIDER_Y + 10)),
        (0.4, Drag(990, 100)),
        (0.5, Drag(625, 300)),
        *tap(0.9, "space"),
    ]
    done = one_trial("toy-rating", *cues).run()
    sliders = [view for _, view in done.views if view.slider]
    handles = dict.fromkeys(view.rings[0].at_px[0] if view.rings else None for view in sliders)
    assert list(handles) == [None, 300, 750, 625]
    assert sliders[0].slider.labels == ("far left", "far right")
    assert [click.value for click in done.of(Click)] == [done.ends[0].response] == [75]
    assert done.ends[0].rt_s == pytest.approx(0.9, abs=0.003)


def test_only_a_client_that_the_rig_names_may_click_and_only_within_the_scale():
    cues = [
        (0.2, Click(value=10.0, source="stranger#0")),
        (0.3, Click(value=101.0, source="dial#0")),
        (0.4, Click(value=0.0, source="dial#0")),
    ]
    done = one_trial("toy-rating", *cues, keys={"sources": ["dial"]}).run()
    assert done.ends[0].response == 0
    assert "keys.sources" in done.of(Note, kind="outsider")[0].text


@pytest.mark.parametrize("task", ["toy-choice", "toy-point", "toy-rating"])
def test_a_simulated_participant_reads_looks_and_answers_as_exports_derive(task, monkeypatch):
    monkeypatch.setattr(TaskProcedure, "shows_feedback", True)
    done = Rehearsal(
        task,
        simulated=True,
        stimuli={"generate": True, "trials": 3},
        protocol={"instructions": None, "examples": 1},
        tracker={"kind": "synthetic"},
    ).run()
    response, inputs = get_task(task).response, done.of(KeyEdge) + done.of(Click)
    for onset, end in zip(done.of(Trial, event="onset"), done.ends, strict=True):
        given = response.derive(input_events(inputs, onset.t, response), np.zeros(1))
        assert (response.encode(given.actions[0]), given.rt_s) == (end.response, end.rt_s)
        assert any(onset.t < look.t < end.t for look in done.of(Look))
    assert len(done.of(Phase, name="feedback")) == len(done.ends) == 3
    pages = [phase.text for phase in done.of(Phase, name="instructions")]
    assert len(pages) == 2
    assert "{" not in pages[1]


@pytest.mark.parametrize(
    ("task", "action", "answer", "at_px"),
    [
        ("toy-point", (50.0, 50.0), [(0.5, Press(500, 130))], (300, 250)),
        ("toy-rating", 20.0, [(0.5, Press(500, SLIDER_Y)), *tap(0.6, "space")], (350, SLIDER_Y)),
    ],
)
def test_a_model_that_is_shown_has_its_answer_marked(task, action, answer, at_px):
    prediction = Prediction(
        source="model random#1", model="random", trial=1, input_t=0, belief={}, action=action
    )
    stale = msgspec.structs.replace(prediction, trial=0)
    cues = (0.1, stale), (0.2, prediction), *answer
    done = one_trial(task, *cues, window={"show_model": "random"}).run()
    t, view = next((t, view) for t, view in done.views if view.rings)
    assert view.rings[0].at_px == pytest.approx(at_px)
    assert 0.19 < t - done.of(Trial, event="onset")[0].t < 0.25
