"""Two viewings with a cross between them, and then a statement on a slider."""

import numpy as np
import pygame
import pytest

from caromlab.envs.collision import clip_facts, clip_paths
from caromlab.envs.collision.clip import QUESTIONS, A, B
from caromlab.envs.collision.drawing import GREY
from caromlab.envs.collision.task import TASK
from caromlab.envs.graphics.picture import BACKGROUND, RED
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.experiment.reading import pages_of
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.live.screen.display import Press
from caromlab.services.live.screen.painter import Painter
from caromlab.services.rig.file import make_rig
from caromlab.services.rig.study.base import Participant
from caromlab.services.rig.study.loading import load_study
from caromlab.services.rig.study.steps import Instructions
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.gaze import Gaze
from caromlab.streaming.messages.task import BallSample, Phase, Viewing
from tests.services.live.experiment.rehearsal import Rehearsal, tap

SCREEN = {"width_px": 400, "height_px": 250, "width_cm": 32, "height_cm": 20}
CLIP = TASK.generate(1, seed=0)[0]
RATE = (1.0, Press(250, 170)), *tap(1.2, "space")


def rehearse(**tables):
    tables |= {"screen": SCREEN, "stimuli": {"generate": True, "trials": 1}}
    rehearsal = Rehearsal("collision", tick_s=0.025, window={"refresh_hz": 10}, **tables)
    return rehearsal.on(Phase, *RATE, name="response")


@pytest.fixture(scope="module")
def session():
    """The slider's place is also clicked, and confirmed, while the clip plays."""
    words = dict.fromkeys(("statement_causal_hit", "statement_causal_miss"), "?")
    words[f"statement_causal_{'hit' if clip_facts(CLIP).through else 'miss'}"] = "A war schuld."
    return rehearse(words=words).on(Viewing, (1, Press(100, 170)), *tap(2, "space")).run()


def test_a_clip_is_shown_twice_after_a_cross_and_only_then_rated(session):
    phases = [phase.name for phase in session.of(Phase)]
    assert phases[1:6] == ["fixation", "stimulus", "fixation", "stimulus", "response"]
    first, second = session.of(Viewing)
    assert (first.time_s, second.time_s) == (0, 10)
    assert second.t - first.t == pytest.approx(10.5, abs=0.21)
    (end,) = session.ends
    assert (end.response, end.flags) == (0.75, [])
    assert {frame.text for _, frame in session.views if frame.slider} == {"A war schuld."}
    assert not any(frame.slider and frame.backdrop for _, frame in session.views)


def test_ball_messages_hold_both_balls_in_the_time_of_the_clip(session):
    balls = session.of(BallSample)
    times_s = np.array([ball.time_s for ball in balls])
    assert (np.diff(times_s) > 0).all()
    assert 19.8 < times_s[-1] < 20
    expected = clip_paths(CLIP).together[(times_s * 30 + 1e-6).astype(int) % 300]
    np.testing.assert_allclose([(ball.x, ball.y) for ball in balls], expected[:, B])
    np.testing.assert_allclose([ball.others[0][:2] for ball in balls], expected[:, A])


def test_a_mask_hides_each_ball_that_it_does_not_reveal(session, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    frame = next(
        f for _, f in session.views if f.ball and max(f.ball[0], f.other_balls[0][0]) < 900
    )
    balls, surface = (frame.ball, *frame.other_balls), pygame.Surface((400, 250), depth=32)
    painter = Painter(surface, session.rig.window)

    def colours(mask):
        painter.paint(frame._replace(overlay=Overlay(mask=mask)))
        places = np.rint([frame.backdrop.placement.to_screen(*ball) for ball in balls]).astype(int)
        return [surface.get_at(place)[:3] for place in places]

    assert colours(None) == [RED, GREY]
    assert colours(()) == [BACKGROUND, BACKGROUND]
    assert colours(((*balls[1], 40.0),)) == [BACKGROUND, GREY]


@pytest.mark.parametrize(("looks_from_s", "flags"), [(2, []), (99, ["fixation_timeout"])])
def test_the_second_viewing_waits_for_the_eye_on_the_cross(looks_from_s, flags):
    def gaze(time_s):
        away = 10 < time_s < 10.7 + looks_from_s
        return time_s, Gaze(x_px=20 if away else 200, y_px=125, samples=b"")

    rehearsal = rehearse(tracker={"kind": "lsl"}, protocol={"fixation_timeout_s": 4})
    for time_s in np.arange(0, 30, 0.1):
        rehearsal.later(*gaze(time_s))
    first, second = rehearsal.run().of(Viewing)
    assert second.t - first.t == pytest.approx(10 + min(looks_from_s + 0.4, 4), abs=0.45)
    assert rehearsal.ends[0].flags == flags


def test_the_paper_tells_each_person_of_their_own_question_alone():
    rig, study, words = make_rig("collision"), load_study("collision-paper"), Words("collision")
    assert study.groups == list(QUESTIONS)
    for question in QUESTIONS:
        plan = make_plan(rig, Participant("1", question), study)
        steps = [step for step in plan.steps if isinstance(step, Instructions)]
        pages = [page for step in steps for page in pages_of(step, rig, words)]
        told = [q for page in pages for q in QUESTIONS if page == words(f"instructions_{q}")]
        assert (told, plan.conditions) == ([question], [question])
        assert (len(plan.practice), len(plan.trials)) == (2, 18)
