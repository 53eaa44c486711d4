import shutil
from pathlib import Path

import msgspec
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.default_rigs import serve_rig
from caromlab.services.live.resume import resumed_session, resumed_setup
from caromlab.services.live.session import run_participant, serving
from caromlab.services.live.setup import recording_path, stored_setup
from caromlab.services.records.session import read_session
from caromlab.services.rig.file import convert_rig, make_rig
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.task import Session
from caromlab.streaming.recording import Recording
from tests.services.live.test_setup import enrol

FORMAT_1 = Path(__file__).parents[2] / "formats" / "recording-v1.sqlite"
MODELS = [{"agent": "online", "set": {"paths": (1, 2)}}, {"agent": "/old/place/fit.json"}]


def rig_in(folder, **tables):
    return make_rig("bumper", **{"output": {"folder": str(folder)}, "models": MODELS} | tables)


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [
        ("window", "scene_height_deg", 9),
        ("window", "show_model", "online"),
        ("window", "display_lag_ms", 12),
        ("window", "font", "comic.ttf"),
        ("keys", "advance", "return"),
        ("protocol", "between_trials_s", 2),
        ("protocol", "instructions", ["Guess."]),
        ("lsl", "keys_stream", "box"),
    ],
)
def test_a_change_to_what_is_seen_done_or_read_is_refused_by_name(tmp_path, table, key, value):
    path = Path(enrol(rig_in(tmp_path), "p1").recording)
    with pytest.raises(InputError, match=f"was started with {table}.{key}"):
        resumed_setup(path, rig_in(tmp_path, **{table: {key: value}}), "p1", False)


def test_a_name_stays_with_its_model(tmp_path):
    path = Path(enrol(rig_in(tmp_path), "p1").recording)
    with pytest.raises(InputError, match="was started with model online: set"):
        resumed_setup(path, rig_in(tmp_path, models=[{"agent": "online"}]), "p1", False)


def test_a_resume_that_never_started_fixes_no_models_settings(tmp_path):
    setup = enrol(rig_in(tmp_path), "p1")
    mistyped = rig_in(tmp_path, models=[{"agent": "particle", "set": {"typo": 1}}])
    with running_hub(setup.recording, msgspec.to_builtins({"rig": mistyped}), resume=True):
        pass
    rig = rig_in(tmp_path, models=[{"agent": "particle"}])
    assert resumed_setup(Path(setup.recording), rig, "p1", False) == setup


def test_ports_outputs_folders_the_tracker_and_the_choice_of_models_may_change(tmp_path):
    setup = enrol(rig_in(tmp_path), "p1")
    rig = rig_in(
        tmp_path / "moved",
        hub={"port": 6000},
        tracker={"kind": "mouse"},
        monitor={"enabled": False},
        lsl={"outlets": True},
        models=[MODELS[0], {"agent": "/new/place/fit.json"}, {"agent": "particle"}],
    )
    assert resumed_setup(Path(setup.recording), rig, "p1", False) == setup


def test_the_rig_of_a_recording_in_format_1_is_still_understood():
    setup, tables = stored_setup(FORMAT_1)
    rig = convert_rig(tables)
    assert resumed_setup(FORMAT_1, rig, "p01", setup.simulated) == setup


@pytest.mark.parametrize(
    ("first", "second"), [("P01", "p01"), ("NUL", "nul"), ("Zoë", "ZOE\u0308"), ("Weiß", "WEISS")]
)
def test_ids_that_some_file_system_would_confuse_are_never_both_used(tmp_path, first, second):
    path = Path(enrol(rig := rig_in(tmp_path), first).recording)
    assert recording_path(rig, second).samefile(path)
    with pytest.raises(InputError, match="already exists"):
        run_participant(rig, second)
    with pytest.raises(InputError, match=f"was started with participant = '{first}'"):
        run_participant(rig, second, resume=True)


def test_serve_goes_on_with_the_id_the_task_and_the_screen_of_its_recording(tmp_path):
    path = Path(shutil.copy(FORMAT_1, tmp_path))
    rig = serve_rig(port=0, resumed=path)
    monitor = msgspec.structs.replace(rig.monitor, enabled=False)
    with serving(msgspec.structs.replace(rig, models=(), monitor=monitor), None, path, resume=True):
        pass
    with Recording(path) as recording:
        first, second = recording.read(Session)
        assert read_session(recording).participant == "p01"
    assert (second.participant, second.task, second.screen) == ("p01", "bumper", first.screen)


@pytest.mark.parametrize(
    ("task", "participant", "name"),
    [("bumper", "p02", "participant"), ("plinko", None, "task"), ("bumper", "p01", "screen")],
)
def test_serve_refuses_to_relabel_earlier_trials(task, participant, name):
    with pytest.raises(InputError, match=f"was started with {name}"):
        resumed_session(FORMAT_1, make_rig(task, screen={"distance_cm": 99}), participant)
