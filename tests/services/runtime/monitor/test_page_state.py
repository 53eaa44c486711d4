import json
import math

import pytest
from msgspec.structs import replace

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.records.agreement import compare_trials
from caromlab.services.records.loading import load_recording
from caromlab.services.records.session import read_session
from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.services.runtime.monitor.scenes import load_scene
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.messages.gaze import EyeEvent, Tracker
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.system import Health, Note
from caromlab.streaming.messages.task import Click, KeyEdge, KeyState, Prediction, Session, Trial
from caromlab.streaming.recording import Recording
from tests.recordings import TABLE, gaze, record, scene, sent_by, trial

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
    state.update([Note(t=10, kind="end", text="the session has ended")], 10.0)
    state.update([], 20.0)
    assert state.parts()["alarms"] == b"[]"


def about(worker, kind, t, level="warning"):
    text = f"{worker} {kind}"
    return Note(
        t=t, source="supervisor#1", kind=kind, text=text, level=level, data={"worker": worker}
    )


def test_a_process_that_is_down_has_one_banner_and_no_figures():
    messages = [
        *STARTED,
        *sent_by("gaze#1", *gaze(0, 2)),
        *sent_by("model m#1", says(1.5, {}, time_s=1.5)),
        about("gaze", "silent", 3.2),
        about("model m", "crash", 1.6, "alarm"),
    ]
    parts = page(messages, 4)
    assert {a["text"]: a["since_t"] for a in parts["alarms"]} == pytest.approx(
        {"gaze silent": 1.9995, "model m crash": 1.5}
    )
    figures = parts["figures"]
    assert (figures["gaze_hz"], figures["gaze_delay_ms"], figures["latency_ms"]) == (None, None, {})
    back = [*messages, about("model m", "restart", 3.5), Trial(t=3.6, trial=1, event="end")]
    texts = {alarm["text"] for alarm in page(back, 4)["alarms"]}
    assert texts == {"gaze silent", "model m crash. It is running again."}


def test_the_clock_stops_where_the_window_was_last_heard():
    last = KeyState(t=0.7, source="experiment#1", held=["red"])
    parts = page([*STARTED, last, about("experiment", "silent", 1.9)], 9)
    assert (parts["live"]["time_s"], parts["held"], len(parts["alarms"])) == (0.7, [], 1)


def test_a_resumed_session_has_neither_ended_nor_lost_a_process():
    end = Note(t=2, source="supervisor#1", kind="end", text="the session has ended")
    messages = [about("gaze", "crash", 1, "alarm"), end]
    assert page(messages, 3)["session"]["ending"] == "The session has ended"
    parts = page([*messages, Health(t=2.5, source="supervisor#2", sent={})], 3)
    assert (parts["session"]["ending"], parts["alarms"]) == ("", [])


def test_after_a_gap_the_chart_agrees_with_the_report(tmp_path):
    """The window's backlog comes first. `good` says nothing in trial 2, which counts as even."""
    messages = [m for n in (1, 2, 3) for m in trial(n, 2.0 * n, position=n)]
    messages = [
        m for m in messages if (getattr(m, "model", ""), getattr(m, "trial", 0)) != ("good", 2)
    ]
    late = [m for m in messages if isinstance(m, Prediction) and m.t > 5]
    state = PageState()
    state.update([], 0.0)
    state.update([m for m in messages if m not in late], 20.0)
    for waiting in state.unloaded:
        state.show(waiting, load_scene(waiting.scene))
    state.update(late, 20.1)
    chart = [result["agreement"]["good"] for result in json.loads(state.parts()["results"])]

    path = record(tmp_path / "r.sqlite", [Session(t=0, participant="p", task="bumper"), *messages])
    with Recording(path) as recording:
        trials = read_session(recording).trials
    compared = compare_trials(trials, load_recording(path).predictions)["good"]
    assert chart == pytest.approx([c.belief[range(len(c.taken)), c.taken].mean() for c in compared])
    assert chart[1] == pytest.approx(1 / 3)


def test_a_trial_of_which_a_prediction_was_missed_is_not_scored():
    messages = [m for n in (1, 2, 3) for m in trial(n, 2.0 * n)]
    predictions = [m for m in messages if isinstance(m, Prediction)]
    for seq, prediction in enumerate(predictions, 1):
        prediction.seq = seq
    messages.remove(predictions[4])
    assert [bool(result["agreement"]) for result in page(messages, 8)["results"]] == [
        True,
        False,
        True,
    ]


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
            "number": 1,
            "end_t": 1.1,
            "response": response,
            "answer": answer,
            "correct": correct,
            "agreement": {"m": pytest.approx(0.3)},
            "flags": [],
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


def test_a_key_just_after_the_time_limit_is_no_response():
    end = Trial(t=1.0, trial=1, event="end", flags=["timed_out"])
    messages = [*started("toy-choice"), end, KeyEdge(t=1.03, action="a", down=True)]
    (result,) = page(messages, 2)["results"]
    assert (result["response"], result["agreement"], result["flags"]) == (None, {}, ["timed_out"])


def test_the_page_is_never_sent_what_was_answered():
    typed = Answer(t=0.1, name="remarks", value="I am Jo", response="text")
    wrong = Answer(t=0.2, name="check", value="blue", response="choice", correct=False)
    parts = page([*STARTED, typed, wrong], 0.3)
    assert [line[2] for line in parts["log"]] == ["Answered remarks", "Answered check wrongly"]
    assert "I am Jo" not in str(parts)
