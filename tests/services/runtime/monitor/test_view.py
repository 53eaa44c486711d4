import json
import math

import pytest

from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.messages.system import Health, Note
from caromlab.streaming.messages.task import KeyEdge, KeyState, Prediction, Session, Trial
from tests.recordings import gaze, scene, sent_by, trial

TRACKER = Tracker(
    t=0, kind="eyelink", simulated=False, rate_hz=1000, eye="both", screen_px=(800, 600)
)
STARTED = [TRACKER, scene(1, 0.0), Trial(t=0.0, trial=1, event="onset")]


def page(messages, now):
    """The parts of the page after the messages have come, each in its own time."""
    view, waiting = PageState(), sorted(messages, key=lambda message: message.t)
    for step in range(round(now * 50) + 1):
        due = [message for message in waiting if (step - 1) / 50 < message.t <= step / 50]
        view.update([*due, Health(t=step / 50, sent={})], step / 50)
    return {name: json.loads(part) for name, part in view.parts().items()}


def says(t, belief, **fields):
    return Prediction(t=t, model="m", trial=1, input_t=t - 0.004, belief=belief, **fields)


def test_rate_loss_and_latency_are_measured():
    loss = EyeEvent(t=0.1, kind="lost", eye="both", start_s=0, end_s=0.1, lost_samples=7)
    figures = page([*STARTED, *gaze(0, 4), loss, says(3.0, {})], 4)["figures"]
    assert (figures["gaze_hz"], figures["lost_samples"]) == (pytest.approx(1000), 7)
    assert figures["latency_ms"] == {"m": pytest.approx(4)}


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([*gaze(0, 3, blink=(2.6, 3))], []),
        ([*gaze(0, 3, blink=(1, 3))], ["cannot see the eye"]),
        ([*gaze(0, 1)], ["No gaze samples"]),
        ([*gaze(0, 3), KeyState(t=2, held=[], focus=False)], ["lost the keyboard"]),
        ([*gaze(0, 3), KeyState(t=1, held=[], focus=False), KeyState(t=2, held=[])], []),
        ([*gaze(0, 3), says(0.1, {})], []),
        ([*gaze(0, 3), says(1.5, {}, time_s=1.5)], ["m has stopped"]),
        ([*gaze(0, 3), Note(t=1, kind="crash", text="m died", level="alarm")], ["m died"]),
        ([*gaze(0, 3), Health(t=2.9, source="gaze#1", sent={}, unsaved=9000)], ["disk is behind"]),
        ([Trial(t=0.5, trial=1, event="end")], []),
    ],
)
def test_an_alarm_is_raised_for_a_fault_and_not_for_a_blink_or_a_rest(messages, words):
    alarms = page([*STARTED, *messages], 3)["alarms"]
    assert len(alarms) == len(words)
    assert all(word in alarm["text"] for word, alarm in zip(words, alarms, strict=True))


def test_a_silent_hub_is_an_alarm():
    view = PageState()
    view.update(STARTED, 0.0)
    view.update([], 10.0)
    assert b"does not answer" in view.parts()["alarms"]


def test_a_choice_is_scored_by_the_last_belief_before_it():
    messages = [
        says(0.5, {"1": 0.3, "2": 0.7}),
        KeyEdge(t=1.0, action="1", down=True),
        Trial(t=1.0, trial=1, event="end"),
        says(1.1, {"1": 1.0, "2": 0.0}),
    ]
    (result,) = page([*STARTED, *messages], 2)["results"]
    assert (result["response"], result["agreement"]) == ("1", {"m": 0.3})


def test_a_trial_that_is_done_again_leaves_the_history():
    messages = [*trial(1, 1.0), *trial(2, 3.0), Trial(t=3.5, trial=1, event="abort")]
    (result,) = page(messages, 5)["results"]
    assert result["trial"] == 2
    assert result["agreement"]["good"] > 0.5 > result["agreement"]["bad"]


def test_an_endless_trial_keeps_a_bounded_page():
    rows = [[(t / 100, 0, *[math.nan] * 6)] for t in range(30_000)]
    view = PageState()
    view.update(STARTED, 0.0)
    for row in rows:
        view.update([gaze_message(row, row[0][0])], row[0][0])
    assert sum(map(len, view.parts().values())) < 20_000


def test_in_our_windows_session_the_page_ignores_other_clients():
    plan = Note(t=0, kind="plan", text="", data={"digest": "d", "key_sources": []})
    others = [
        scene(7, 1.1),
        KeyEdge(t=1.2, action="green", down=True),
        Trial(t=1.3, trial=1, event="end", response="green"),
    ]
    messages = [*sent_by("experiment#1", plan, *trial(1, 1.0)), *sent_by("experiment#2", *others)]
    assert page(messages, 1.5)["held"] == ["red"]
    assert [(r["trial"], r["response"]) for r in page(messages, 3)["results"]] == [(1, "red")]


def test_a_restarted_script_keeps_its_results_and_not_its_keys():
    stuck = KeyEdge(t=2.5, action="green", down=True)
    space = KeyEdge(t=3.1, action="space", down=True)
    messages = [
        Session(t=0, participant="p", task="bumper"),
        *sent_by("lab#1", *trial(1, 1.0), stuck),
        *sent_by("lab#2", *trial(1, 3.0), space),
    ]
    assert page(messages, 3.5)["held"] == ["red"]
    assert [result["response"] for result in page(messages, 5)["results"]] == ["red", "red"]
