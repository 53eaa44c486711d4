"""A published person, replayed through a real hub against a clock that jumps."""

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace

import caromlab as cl
from caromlab.agents.gaze_model.interpret import interpret_gaze
from caromlab.agents.gaze_model.samples import frame_at
from caromlab.envs.errors import InputError
from caromlab.services.live.model import LiveModel
from caromlab.services.live.published import person
from caromlab.services.live.published.study import person_demo
from caromlab.services.pictures.recorded import read_trial
from caromlab.services.records.export import export_recording
from caromlab.services.rig.settings import ModelSettings
from caromlab.services.runtime.monitor.page_state import PageState
from caromlab.services.tasks.collision import looks
from caromlab.streaming.bus import Bus
from caromlab.streaming.gaze.settings import SourceContext
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.gaze import Gaze
from caromlab.streaming.messages.task import BallSample, Flip, Scene, Session, Trial, Viewing
from tests.services.live.experiment.rehearsal import Rehearsal
from tests.studies import study

NAME, PERSON = "collision2017", "22"
QUESTIONS = ["p_outcome", "p_counterfactual", "p_causal"]


class Stepped:
    """A real bus, whose time is that of the last message that it was told to wait for."""

    def __init__(self, bus):
        self.send, self._bus, self._t, self._heard = bus.send, bus, 0.0, []

    def wait_for(self, flip):
        while not any(isinstance(m, Flip) and m.t == flip.t for m in self._heard):
            self._heard += self._bus.poll(1)
        self._t = flip.t

    def now(self):
        return self._t

    def poll(self, timeout_s):
        heard, self._heard = self._heard, []
        return heard


@pytest.fixture(scope="module")
def replay(data, tmp_path_factory):
    """The recording, the window's frames, and the trial as the study has it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(person, "load_study", study)
        rig, design = person_demo(None, PERSON, trials=1)
        window = Rehearsal("collision", simulated=True, tick_s=0.05, study=design)
        window.rig, window.refresh_hz = rig, 7
        file, now = tmp_path_factory.mktemp("replay") / "r.sqlite", 0.0
        source = rig.tracker.open(SourceContext(rig.screen, lambda: now, file))
    session = Session(t=0, participant="replayed", task="collision", screen=rig.screen)
    topics = [Scene, Trial, Viewing, BallSample, Gaze, Flip]
    with (
        running_hub(file) as address,
        Bus(address, "window") as bus,
        Bus(address, "model gaze-reader", topics) as theirs,
    ):
        agent, stepped = cl.make_agent("gaze-reader", "collision"), Stepped(theirs)
        model = LiveModel(agent, rig, ModelSettings("gaze-reader"), stepped)
        bus.send(replace(session, simulated=True, replayed=rig.tracker.replayed))
        bus.send(replace(source.tracker, t=0))
        for message in window.run().sent:
            source.hear(message)
            now = message.t
            for each in [*source.poll(), message] if isinstance(message, Flip) else [message]:
                bus.send(each)
            if isinstance(message, Flip):
                stepped.wait_for(message)
                model.step()
    trials = study(NAME).table.filter(participant=PERSON, practice=False)
    return file, window.views, trials.row(0, named=True)


def gaze_of(trial):
    return np.array([trial[f"gaze_{name}"] for name in ("time_s", "x", "y")], float)


def test_the_live_reading_is_the_offline_one(replay):
    file, _, trial = replay
    live = cl.load_recording(file).predictions.drop_nulls("gaze_time_s")
    offline = interpret_gaze(study(NAME).scenes[trial["scene_index"]], *gaze_of(trial))
    offline = offline[frame_at(live["gaze_time_s"])]
    assert live["gaze_time_s"].n_unique() > 100
    assert live["gaze_time_s"].max() > 19.5
    np.testing.assert_allclose(live[QUESTIONS], offline[QUESTIONS], atol=1e-9)
    assert (live["following"] == offline["following"]).all()
    assert live["following"].count() > 100
    assert live["following"][-1] is None


def test_the_recording_and_its_export_give_the_published_trial_back(replay, tmp_path):
    file, _, trial = replay
    export_recording([file], tmp_path)
    scenes = [study(NAME).scenes[trial["scene_index"]]]
    exported = cl.load_data(tmp_path / "trials.csv", scenes, gaze=tmp_path / "gaze.csv")
    for data in cl.load_data(file), exported:
        (ours,) = data.table.rows(named=True)
        assert (ours["scene"], ours["condition"]) == (trial["scene"], "counterfactual")
        assert ours["response"] == pytest.approx(trial["response"])
        np.testing.assert_allclose(gaze_of(ours), gaze_of(trial), atol=1e-3)
    trials = pl.read_csv(tmp_path / "trials.csv")
    assert trials["pursuit_share"][0] > 0
    assert trials["gaze_missing"][0] == 0
    assert {"x2", "y2"} < set(pl.read_csv(tmp_path / "ball.csv").columns)


def test_it_is_marked_as_replayed_and_filmed_with_both_balls(replay):
    file, views, _ = replay
    assert {frame.mark for _, frame in views} == {f"REPLAYED: participant {PERSON} of {NAME}"}
    page = PageState()
    page.update([Session(t=0, participant="p", task="collision", replayed="someone")], 0)
    assert b'"marks":["Replayed: someone"]' in page.parts()["session"]
    frames = read_trial(file, 1).frames(100)
    image = next(image for index, (image, _) in enumerate(frames) if index == 40).astype(int)
    for colour in (140, 146, 156), (208, 48, 56):
        assert (abs(image[:75] - colour).max(axis=2) < 25).sum() > 8


def test_a_wrong_id_lists_the_people_and_missing_data_say_how_to_get_them(
    data, monkeypatch, tmp_path
):
    monkeypatch.setattr(person, "load_study", study)
    with pytest.raises(InputError, match=r"no participant '2x'; it has 1, .*, 22, "):
        person_demo("collision", "2x")
    with pytest.raises(InputError, match="plinko has no one to replay"):
        person_demo("plinko", "1")
    monkeypatch.setenv("CAROMLAB_DATA", str(tmp_path))
    with pytest.warns(UserWarning, match=f"caromlab data get {NAME}"):
        rig, design = person_demo("collision", PERSON)
    assert (rig.tracker.kind, design) == ("synthetic", None)


def test_our_own_detector_finds_more_counterfactual_looks_where_the_eyelink_does(data):
    some = study(NAME).select_trials(pl.col("scene").is_in(["clip_2", "clip_9", "clip_15"]))
    shares = dict(
        looks.detected_saccade_ends(some.for_analysis())
        .group_by("question")
        .agg(pl.col("look").mean())
        .rows()
    )
    assert 2 * shares["outcome"] < min(shares["counterfactual"], shares["causal"])
