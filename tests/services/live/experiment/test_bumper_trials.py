import numpy as np
import pytest
from msgspec.structs import replace

from caromlab.envs.bumper.table import Ball as TableBall
from caromlab.envs.bumper.table import Box
from caromlab.envs.bumper.task import TASK
from caromlab.envs.scene_files import decode_scene, save_scenes
from caromlab.services.live.screen.display import Focus, Key
from caromlab.streaming.messages.system import Control, Health, Note
from caromlab.streaming.messages.task import (
    BallSample,
    Flip,
    KeyEdge,
    KeyState,
    Phase,
    Prediction,
    Scene,
    Trial,
)
from tests.services.live.experiment.rehearsal import Rehearsal, tap
from tests.services.live_support import short_table


@pytest.fixture
def rehearse(tmp_path):
    """One table whose ball reaches red in just under 2 s, which makes 20 polls."""

    def make(table=None, trials=1, swap=False, **tables):
        save_scenes(TASK, [table or short_table("straight", 1.99)], tmp_path)
        stimuli = {"scenes": str(tmp_path), "repeats": trials}
        return Rehearsal("bumper", stimuli=stimuli, protocol={"swap_colours": swap}, **tables)

    return make


def test_the_score_is_equation_1_of_the_keys_at_each_tenth_of_a_second(rehearse):
    keys = (*tap(0.25, "m", held_s=0.4), *tap(0.95, "z", held_s=1.2))
    run = rehearse().on(Trial, *keys, event="onset").run()
    (end,) = run.ends
    assert end.score == pytest.approx(20 + 100 * (11 - 4) / 20)
    assert (end.response, end.answer, end.rt_s, end.flags) == ("red", "red", 0.3, [])
    assert run.of(Phase, name="feedback")[0].text == "Score: 55"


def test_both_keys_count_as_none_and_are_flagged(rehearse):
    keys = (*tap(0.05, "z", held_s=2.1), *tap(1.05, "m", held_s=1.1))
    (end,) = rehearse().on(Trial, *keys, event="onset").run().ends
    assert (end.score, end.response, end.flags) == (70, "none", ["both_keys"])


def test_a_key_held_at_the_onset_counts_from_the_onset_and_is_flagged(rehearse):
    (end,) = rehearse().on(Scene, *tap(0.05, "z", held_s=2.4)).run().ends
    assert (end.score, end.flags) == (120, ["key_at_onset"])


def test_auto_repeat_and_other_keys_are_not_recorded(rehearse):
    keys = [(time_s, Key(key, True)) for time_s in (0.1, 0.2, 0.3) for key in "zp"]
    run = rehearse().on(Trial, *keys, event="onset").run()
    assert [(edge.key, edge.down) for edge in run.of(KeyEdge) if edge.key != "space"] == [
        ("z", True)
    ]


def test_lost_focus_releases_the_keys_flags_the_trial_and_holds_the_next_one_back(rehearse):
    cues = (0.05, Key("z", True)), (1.05, Focus(False)), (9, Focus(True))
    run = rehearse(trials=2).on(Trial, *cues, event="onset", trial=1).run()
    assert (run.ends[0].score, run.ends[0].flags) == (70, ["focus_lost"])
    assert run.of(KeyEdge, key="z", down=False)[0].forced
    first, second = run.of(Trial, event="onset")
    assert second.t > first.t + 9
    assert run.of(KeyState, focus=False, held=[])


def test_an_edge_brackets_the_moment_that_the_key_moved(rehearse):
    run = rehearse().on(Trial, *tap(0.7777, "z"), event="onset").run()
    moved_t = run.of(Trial, event="onset")[0].t + 0.7777
    edge = run.of(KeyEdge, key="z")[0]
    assert edge.earliest_t < moved_t <= edge.t < moved_t + 0.0021


BOX = {"sources": ["box"]}


def pressed_by(source, action="red"):
    return KeyEdge(source=source, action=action, down=True)


def test_keys_from_a_source_that_the_rig_names_are_obeyed(rehearse):
    cues = (0.2, pressed_by("box#1", "space")), (1.05, pressed_by("box#1"))
    run = rehearse(keys=BOX).on(Trial, *cues, event="onset").run()
    assert (run.ends[0].score, run.of(Note, kind="outsider")) == (70, [])


@pytest.mark.parametrize("name", ["stranger", "experiment", "lsl-keys"])
def test_no_other_client_answers_or_stops_a_trial_and_the_operator_is_told_once(rehearse, name):
    source = f"{name}#1"
    commands = [(0.5, Control(source=source, command=word)) for word in ("redo", "abort")]
    run = rehearse(keys=BOX).on(Trial, (0.2, pressed_by(source)), *commands, event="onset").run()
    assert [(end.trial, end.response, end.score) for end in run.ends] == [(1, "none", 20)]
    (alarm,) = run.of(Note, kind="outsider")
    assert repr(name) in alarm.text


def test_a_monitor_that_joins_from_outside_can_have_a_trial_done_again(rehearse):
    redo = Control(source="viewer#1", command="redo")
    run = rehearse().on(Trial, (0.5, redo), event="onset", trial=1).run()
    assert [end.trial for end in run.ends] == [2]


@pytest.mark.parametrize(("alive", "response"), [(True, "red"), (False, "none")])
def test_a_key_stays_down_only_while_its_source_lives(rehearse, alive, response):
    beats = [(second, Health(source="box#1", sent={})) for second in range(1, 5) if alive]
    run = rehearse(
        replace(short_table("long", 2.1), ball=TableBall(150, 300, 150, 0, 20)), keys=BOX
    )
    (end,) = run.on(Trial, (0.1, pressed_by("box#1")), *beats, event="onset").run().ends
    assert (end.response, "keys_lost" in end.flags) == (response, not alive)


@pytest.mark.parametrize("refresh_hz", [30, 60, 144])
def test_motion_is_the_same_at_any_refresh_rate(rehearse, refresh_hz):
    run = rehearse(window={"refresh_hz": refresh_hz}).run()
    onset_t, balls = run.of(Trial, event="onset")[0].t, run.of(BallSample)
    assert len(balls) == pytest.approx(1.99 * refresh_hz, abs=1)
    np.testing.assert_allclose(
        [b.x for b in balls], [183 + 300 * (b.t - onset_t) for b in balls], atol=1e-3
    )
    assert run.ends[0].t - onset_t == pytest.approx(1.99, abs=0.002)
    assert (run.ends[0].frames, run.ends[0].dropped_frames) == (len(balls) + 1, 0)


def test_without_vsync_the_time_to_draw_makes_no_frame_late(rehearse):
    run = rehearse(window={"refresh_hz": 120})
    flip = run.flip
    run.flip = lambda view: (run.sleep(0.003), flip(view))
    run.run()
    onset_t, balls = run.of(Trial, event="onset")[0].t, run.of(BallSample)[20:-1]
    np.testing.assert_allclose([b.t - onset_t for b in balls], [b.time_s for b in balls], atol=1e-6)


def test_a_stall_is_counted_in_dropped_frames_and_does_not_slow_the_ball(rehearse):
    run = rehearse()
    run.on(Trial, (0.51, lambda: run.sleep(0.105)), event="onset").run()
    assert run.ends[0].dropped_frames == sum(flip.dropped for flip in run.of(Flip)) == 6
    assert run.ends[0].t - run.of(Trial, event="onset")[0].t == pytest.approx(1.99, abs=0.002)


def test_every_flip_is_logged_and_the_photodiode_is_white_just_for_the_stimulus(rehearse):
    run = rehearse().run()
    assert [(f.t, f.photodiode) for f in run.of(Flip)] == [(t, v.photodiode) for t, v in run.views]
    lit = [t for t, view in run.views if view.photodiode]
    assert lit[0] == run.of(Trial, event="onset")[0].t
    assert lit[-1] == pytest.approx(run.ends[0].t, abs=1 / 60)


def test_a_bar_fills_with_time_held_and_says_nothing_of_the_trials_length(rehearse):
    run = rehearse().on(Trial, *tap(0.5, "m", held_s=1.02), event="onset").run()
    red, green = [view for _, view in run.views if view.bars][-1].bars
    assert (red.label, red.share, green.label) == ("Z", 0, "M")
    assert green.share == pytest.approx(0.1, abs=0.002)


def test_a_hidden_ball_is_not_published(rehearse):
    run = rehearse(short_table("covered", 1.99, occluders=(Box(300, 0, 600, 620),))).run()
    hidden = [ball.time_s for ball in run.of(BallSample) if np.isnan(ball.x)]
    assert (hidden[0], hidden[-1]) == pytest.approx(
        ((320 - 183) / 300, (580 - 183) / 300), abs=0.02
    )


def test_a_swapped_trial_is_shown_and_scored_in_the_other_colour(rehearse):
    run = rehearse(short_table("short", 0.29), trials=12, swap=True)
    run.on(Scene, *tap(0.05, "z", held_s=0.7)).run()
    scenes = run.of(Scene)
    assert {scene.swapped for scene in scenes} == {True, False}
    for scene, end in zip(scenes, run.ends, strict=True):
        shown = decode_scene(scene.scene, scene.name)[1]
        assert (shown.green if scene.swapped else shown.red) == Box(800, 200, 900, 400)
        assert (end.answer, end.score) == (("green", -80) if scene.swapped else ("red", 120))


@pytest.mark.parametrize("shown", ["", "online"])
def test_a_prediction_reaches_the_screen_only_if_the_rig_asks(rehearse, shown):
    prediction = Prediction(
        source="model online#1", model="online", trial=1, input_t=0, belief={"red": 0.75}
    )
    run = rehearse(window={"show_model": shown}).on(Trial, (0.1, prediction), event="onset").run()
    assert any("75%" in view.footer + view.text for _, view in run.views) == bool(shown)


def test_the_simulated_person_plays_well_and_is_marked_on_every_frame():
    run = Rehearsal("bumper", True, 0.02, stimuli={"generate": True, "trials": 6}).run()
    assert np.mean([end.score for end in run.ends]) > 40
    assert all("SIMULATED PARTICIPANT" in view.mark for _, view in run.views)


def test_the_instructions_name_this_participants_keys():
    protocol = {"instructions": "paper"}
    run = Rehearsal(
        "bumper", keys={"responses": ["m", "z"]}, protocol=protocol, stimuli={"trials": 1}
    )
    assert "Hold down M for red, or Z for green" in run.run().of(Phase)[0].text
