import numpy as np
import pytest

from caromlab.agents.agent import Decision
from caromlab.agents.predict import predict
from caromlab.agents.registry import make_agent
from caromlab.envs.bumper.observation import read_observation
from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.live.model import LiveModel
from caromlab.services.rig.settings import ModelSettings
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.gaze import SAMPLE, Gaze
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import BallSample, Prediction, Scene, Thought, Trial
from tests.recordings import sent_by
from tests.services.live.experiment.rehearsal import Rehearsal
from tests.services.live_support import short_table

TABLE = short_table("straight", 2)


class Bench(Rehearsal):
    """A live model on the rehearsal's bus."""

    def __init__(self, task, agent, **settings):
        super().__init__(task)
        self.model = LiveModel(agent, self.rig, ModelSettings("it", **settings), self)

    def poll(self, timeout_s=0):
        until_t = self.t + timeout_s
        self.sleep(0)
        while not self._inbox and self.t < until_t:
            self.sleep(0.001)
        return super().poll()

    def feed(self, seconds, *cues):
        for cue in cues:
            self.later(*cue)
        until_t = self.t + seconds
        while self.t < until_t:
            self.model.step()
        return self


class Spy:
    """Remembers what it is shown, and may take its time."""

    def __init__(self):
        self.seen, self.think = [], lambda: None

    def reset(self, seed):
        self.seen.append("reset")

    def act(self, observation):
        self.seen.append(observation)
        self.think()
        return Decision(0, np.array([1.0, 0.0, 0.0]))


class Watcher(Spy):
    note = "watching"

    def look(self, time_s, x, y, now_s):
        self.looks += zip(time_s, x, y, strict=True)


def announce(scene, task="bumper", trial=1, **fields):
    return Scene(trial=trial, name=scene.name, scene=encode_scene(get_task(task), scene), **fields)


def flight(hz, seconds, trial=1):
    times_s = np.arange(0, seconds, 1 / hz).tolist()
    balls = [
        BallSample(trial=trial, time_s=t, x=180 + 300 * t, y=300, vx=300, vy=0) for t in times_s
    ]
    return [(0.1 + ball.time_s, ball) for ball in balls]


def test_a_fast_model_answers_every_ball_and_none_after_the_end():
    cues = (0, announce(TABLE)), *flight(120, 1), (0.601, Trial(trial=1, event="end"))
    bench = Bench("bumper", make_agent("online", "bumper")).feed(1.5, *cues)
    predictions, thoughts = bench.of(Prediction), bench.of(Thought)
    assert [p.time_s for p in predictions] == pytest.approx(np.arange(61) / 120)
    assert not any(p.late for p in predictions)
    assert len(thoughts) in (5, 6)
    assert (thoughts[0].simulations, len(thoughts[0].paths)) == (500, 12)


def test_a_slow_model_skips_to_the_newest_ball_and_is_marked_late():
    bench = Bench("bumper", spy := Spy())
    spy.think = lambda: [bench.sleep(0.001) for _ in range(255)]
    predictions = bench.feed(1.1, (0, announce(TABLE)), *flight(100, 1)).of(Prediction)
    assert [read_observation(seen).time_s for seen in spy.seen[1:]] == pytest.approx(
        [0, 0.25, 0.51, 0.76], abs=0.011
    )
    assert all(p.late and 0.255 <= p.t - p.input_t + 1e-9 < 0.27 for p in predictions)


def test_a_rate_holds_an_agent_to_the_steps_that_it_was_made_for():
    bench = Bench("bumper", Spy(), rate_hz=10).feed(2.1, (0, announce(TABLE)), *flight(60, 2))
    assert np.diff([p.t for p in bench.of(Prediction)]) == pytest.approx(0.1, abs=0.002)


def test_the_abort_of_an_earlier_trial_does_not_end_this_one():
    cues = (
        (0, announce(TABLE, trial=2)),
        (0.05, Trial(trial=1, event="abort")),
        *flight(10, 0.45, 2),
    )
    assert len(Bench("bumper", Spy()).feed(1, *cues).of(Prediction, trial=2)) == 5


def test_a_scene_that_cannot_work_raises_an_alarm_and_the_next_one_is_served():
    broken = Scene(
        trial=1, name="broken", scene={"format": "caromlab-scene", "version": 1, "task": "bumper"}
    )
    bench = Bench("bumper", Spy()).feed(1, (0, broken), *flight(10, 0.5))
    assert "scene broken" in bench.of(Note, level="alarm")[0].text
    assert not bench.of(Prediction)
    assert bench.feed(1, (0, announce(TABLE)), *flight(10, 0.5)).of(Prediction)


@pytest.mark.parametrize("name", ["sequential", "uniform"])
def test_live_plinko_beliefs_equal_those_of_predict_and_the_densities_unroll(name):
    task = get_task("plinko")
    world = task.generate(1, 3)[0]
    cues = (0, announce(world, "plinko")), (1, Trial(trial=1, event="onset"))
    bench = Bench("plinko", make_agent(name, "plinko")).feed(5, *cues)
    (prediction,), thoughts = bench.of(Prediction), bench.of(Thought)
    assert list(prediction.belief.values()) == predict(name, task, [world]).belief[0].tolist()
    assert prediction.t < 1 <= thoughts[0].t
    assert thoughts[0].simulations == 0 < thoughts[-1].simulations
    assert thoughts[0].densities != thoughts[-1].densities
    assert all(len(row) == len(thoughts[-1].density_x) for row in thoughts[-1].densities.values())


def test_an_agent_that_reads_gaze_gets_it_in_scene_units_at_over_60_hz():
    watcher = Watcher()
    watcher.looks = []
    samples = np.array([(t, t, 100, 50, 1, 120, 70, 1) for t in (0.9, 1.25)], SAMPLE)
    scene = announce(
        get_task("plinko").generate(1, 3)[0], "plinko", placement=Placement(10, 660, 2, -2)
    )
    gaze = Gaze(x_px=110, y_px=60, samples=samples.tobytes())
    bench = Bench("plinko", watcher).feed(
        2, (0, scene), (1, Trial(trial=1, event="onset")), (1.3, gaze)
    )
    assert watcher.looks == [pytest.approx((0.25, 50, 300), abs=0.002)]
    predictions = bench.of(Prediction)
    assert np.diff([p.t for p in predictions[1:]]).max() < 1 / 60
    assert (predictions[-1].input_t, predictions[-1].note, predictions[-1].late) == (
        1.25,
        "watching",
        False,
    )


@pytest.mark.parametrize("in_run", [True, False])
def test_another_client_does_not_end_the_trial_that_a_model_follows(in_run):
    plan = Note(kind="plan", text="", data={"digest": "d"})
    own = [(0, plan)] * in_run + [(0, announce(TABLE)), *flight(10, 1)]
    others = [Trial(trial=1, event="end")] + [announce(short_table("other"))] * in_run
    cues = [(t, *sent_by("experiment#1", message)) for t, message in own]
    cues += [(0.35, message) for message in sent_by("stranger#1", *others)]
    alone, disturbed = Spy(), Spy()
    Bench("bumper", alone).feed(2, *cues[: len(own)])
    Bench("bumper", disturbed).feed(2, *cues)
    assert len(disturbed.seen) == len(alone.seen) > 8
