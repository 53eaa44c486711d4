import json
import math

import pytest
from msgspec.structs import replace

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.services.runtime.monitor.scenes import load_scene
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.messages.system import Health, Note
from caromlab.streaming.messages.task import Click, KeyEdge, KeyState, Prediction, Session, Trial
from tests.recordings import TABLE, gaze, scene, sent_by, trial

TRACKER = Tracker(
    t=0, kind="eyelink", simulated=False, rate_hz=1000, eye="both", screen_px=(800, 600)
)
STARTED = [TRACKER, scene(1, 0.0), Trial(t=0.0, trial=1, event="onset")]


def page(messages, now):
    """The parts of the page after the messages have come, each in its own time."""
    state, waiting = PageState(), sorted(messages, key=lambda message: message.t)
    for step in range(round(now * 50) + 1):
        due = [message for message in waiting if (step - 1) / 50 < message.t <= step / 50]
        state.update([*due, Health(t=step / 50, sent={})], step / 50)
    for waiting_trial in reversed(state.unloaded):  # As when a browser first opens the page.
        state.show(waiting_trial, load_scene(waiting_trial.scene))
    return {name: json.loads(part) for name, part in state.parts().items()}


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
    state = PageState()
    state.update(STARTED, 0.0)
    state.update([], 10.0)
    assert b"does not answer" in state.parts()["alarms"]


def started(name, **fields):
    """The start of a trial. In a toy task, the ball is at (120, 30)."""
    task = get_task(name)
    shown = task.generate(1)[0] if name == "plinko" else task.scene_type("spot", 120.0, 30.0)
    document = encode_scene(task, shown)
    return [scene(1, 0.0, scene=document, **fields), Trial(t=0.0, trial=1, event="onset")]


# The cells of toy-point are 20 by 10 and its tolerance is 20. The rating's are 5 and 10.
@pytest.mark.parametrize(
    ("name", "belief", "given", "response", "answer", "correct"),
    [
        ("toy-choice", {"a": 0.3, "c": 0.7}, KeyEdge(action="a", down=True), "a", "c", False),
        ("toy-rating", {"2.5": 0.1, "7.5": 0.2, "12.5": 0.7}, Click(value=0.0), 0, 60, False),
        (
            "toy-point",
            {"110 35": 0.1, "130 35": 0.2, "150 35": 0.7},
            Click(value=(115.0, 33.0)),
            [115, 33],
            [120, 30],
            True,
        ),
    ],
)
def test_a_response_is_scored_by_the_last_belief_before_it(
    name, belief, given, response, answer, correct
):
    later = says(1.05, {next(iter(belief)): 1.0})
    messages = [says(0.5, belief), replace(given, t=1.0), later, Trial(t=1.1, trial=1, event="end")]
    assert page([*started(name), *messages], 2)["results"] == [
        {
            "trial": 1,
            "response": response,
            "answer": answer,
            "correct": correct,
            "agreement": {"m": pytest.approx(0.3)},
        }
    ]


def test_held_keys_are_scored_at_each_poll_by_the_belief_at_the_poll_before():
    """Three polls come before the key. `late` has no belief for those, which counts as even."""
    late = Prediction(t=1.25, model="late", trial=1, input_t=1.2, belief={"red": 1.0})
    (result,) = page([*trial(1, 1.0), late], 3)["results"]
    polls = len(get_task("bumper").episode(TABLE).time_s)
    assert result["agreement"] == pytest.approx(
        {"bad": 0.1, "good": (0.3 + 0.8 * (polls - 3)) / polls, "late": (1 + polls - 3) / polls}
    )


def test_a_trial_that_is_done_again_leaves_the_session_chart():
    messages = [*trial(1, 1.0), *trial(2, 3.0), Trial(t=3.5, trial=1, event="abort")]
    assert [result["trial"] for result in page(messages, 5)["results"]] == [2]


@pytest.mark.parametrize("name", ["toy-choice", "toy-point", "toy-rating"])
@pytest.mark.parametrize("bad", ["nonsense", math.nan, -1.0, (math.inf, 0.0)])
def test_impossible_values_count_as_no_response_and_no_belief(name, bad):
    outcomes = get_task(name).response.outcomes
    messages = [
        says(0.1, {"nonsense": 1.0}),
        says(0.2, dict.fromkeys(outcomes, 1e308)),
        says(0.4, {outcomes[0]: math.nan}),
        says(0.6, {outcomes[0]: -1.0, outcomes[1]: 2.0}),
        Click(t=0.7, value=bad),
        Trial(t=1.0, trial=1, event="end", response=bad, answer=bad, rt_s=-3.0),
    ]
    parts = page([*started(name), *messages], 2)
    assert parts["models"]["m"]["belief"] is None
    assert [point["means"] for point in parts["time_course"]] == [{}] * len(parts["time_course"])
    assert [(r["response"], r["correct"]) for r in parts["results"]] == [(None, False)]


def test_no_condition_hides_the_ball_from_the_operator():
    assert page(started("plinko", condition="sound-occluded"), 1)["scene"]["picture"]["ball_at"]


def test_an_endless_trial_keeps_a_bounded_page():
    rows = [[(t / 100, 0, *[math.nan] * 6)] for t in range(30_000)]
    state = PageState()
    state.update(STARTED, 0.0)
    for row in rows:
        state.update([gaze_message(row, row[0][0])], row[0][0])
    assert sum(map(len, state.parts().values())) < 20_000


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
