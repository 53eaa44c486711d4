"""Whole sessions, as commands in processes of their own."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import msgpack
import psutil
import zmq

from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.pictures.dataset.writing import write_dataset
from caromlab.services.records.session import read_session
from caromlab.services.rig.file import load_rig
from caromlab.streaming import client
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import END_NOTE, Control, Note, OperatorState
from caromlab.streaming.messages.task import KeyEdge, Phase, Prediction, Scene, Session, Trial
from caromlab.streaming.recording import Recording
from tests.services.live_support import SCREEN, Command, short_table

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_experiment.py"


def restarted(recording):
    with Recording(recording) as stored:
        return {note.data["worker"] for note in stored.read(Note) if note.kind == "restart"}


def kill_worker(recording, name):
    with Recording(recording) as stored:
        notes = [note for note in stored.read(Note) if note.data.get("worker") == name]
    psutil.Process(notes[-1].data["pid"]).kill()


def press(command, key, action=""):
    """As a button box would."""
    for down in (True, False):
        command.bus.send(KeyEdge(key=key, action=action, down=down))


def answer(command, trial, hole):
    command.expect(Trial, event="onset", trial=trial, ever=True)
    press(command, f"button {hole}", hole)


def go_on(command):
    command.expect(Phase, text="The experiment goes on.")
    press(command, "space")


def test_the_demo_runs_published_worlds_with_real_gaze_and_ends_cleanly_on_ctrl_c(
    data, tmp_path, cli, cold_start
):
    worlds, gaze = data / "plinko2022" / "worlds", data / "gaze" / "eyelinker_mono1000.asc"
    (tmp_path / "demo-plinko-1.sqlite").write_text("someone's data")
    with Command("demo", "--headless", "--scenes", worlds, "--gaze", gaze, folder=tmp_path) as demo:
        assert demo.printed["Monitor"].startswith("http://127.0.0.1:")
        demo.expect(Trial, event="end")
        demo.interrupt()
        printed = demo.finish()
    assert (tmp_path / "demo-plinko-1.sqlite").read_text() == "someone's data"
    path = tmp_path / demo.printed["Recording"]
    audit = json.loads(cli("verify", path, "--json").out)
    assert f"{audit['trials']} of 150 trials" in printed
    assert min(audit["trials"], audit["gaze_samples"]) > audit["lost"] == 0
    with Recording(path) as recording:
        assert {p.model for p in recording.read(Prediction)} == {
            "sequential",
            "uniform",
            "gaze-reader",
        }
        assert recording.read(Session)[0].simulated
        assert recording.read(Tracker)[0].simulated
        assert recording.read(Phase)[-1].text == "interrupted"
        assert recording.info.closed
    assert "never overwritten" in cli("demo", "--headless", "--out", path).err


def test_a_session_that_cannot_start_says_why_and_leaves_no_recording(tmp_path, cli):
    result = cli("demo", "--headless", "--model", "sequental", "--out", tmp_path / "a.sqlite")
    assert result.code == 1
    assert "did you mean 'sequential'" in result.err
    assert not list(tmp_path.iterdir())


def test_no_kill_9_costs_a_finished_trial_and_resume_keeps_the_order_and_the_keys(tmp_path, cli):
    rig = f"""
        version = 1
        task = "plinko"
        {SCREEN}
        [keys]
        responses = ["j", "k", "l"]
        sources = ["test"]
        [stimuli]
        generate = true
        trials = 3
        practice = []
        [protocol]
        instructions = []
        examples = 0
        fixation = "none"
        between_trials_s = 0
        [monitor]
        enabled = false
        [[models]]
        agent = "nearest"
    """
    (tmp_path / "rig.toml").write_text(rig)
    run, path = ("run", "rig.toml", "--participant", "007"), tmp_path / "recordings" / "007.sqlite"

    with Command(*run, folder=tmp_path) as first:
        answer(first, trial=1, hole="3")
        first.expect(Trial, event="onset", trial=2)
        first.bus.send(Control(command="pause"))
        first.expect(OperatorState, paused=True)
        first.bus.send(Note(kind="test", text="what came before this is on disk once it is"))
        first.bus.flush()
        kill_worker(path, "model nearest")
        kill_worker(path, "experiment")
        first.expect(OperatorState, waiting="operator")
        kill_worker(path, "experiment")
        first.expect(Session)
        first.expect(OperatorState, waiting="operator")
        first.bus.send(Control(command="resume"))
        go_on(first)
        assert first.expect(Scene, trial=3).label == "trial 2 (attempt 2)"
        first.expect(Prediction, trial=3)
        while len(restarted(path)) < 2:
            time.sleep(0.05)
        answer(first, trial=3, hole="1")
        first.expect(Scene, trial=4)
        first.kill()

    (tmp_path / "rig.toml").write_text(rig.replace('"j", "k", "l"', '"l", "k", "j"'))
    with Command(*run, "--resume", folder=tmp_path) as second:
        go_on(second)
        answer(second, trial=second.expect(Scene).trial, hole="2")
        second.expect(Phase, name="finished")
        second.interrupt()
        second.expect(Note, kind=END_NOTE)
        assert "3 of 3 trials" in second.finish()

    with Recording(path) as recording:
        counted, sessions = read_session(recording).counted, recording.read(Session)
        aborts = [step.flags for step in recording.read(Trial) if step.event == "abort"]
    order = [p.scene.name for p in make_plan(load_rig(tmp_path / "rig.toml"), "007").trials]
    assert [(trial.name, trial.response) for trial in counted] == [*zip(order, "312", strict=True)]
    assert [(s.participant, s.keys["j"]) for s in sessions] == [("007", "1")] * 4
    assert restarted(path) == {"experiment", "model nearest"}
    assert ["crash"] in aborts
    again = cli("run", tmp_path / "rig.toml", "--participant", "007", "--resume")
    assert "every trial is done" in again.err


def test_the_example_gets_predictions_from_serve_with_only_pyzmq_and_msgpack(tmp_path):
    lab = tmp_path / "lab"
    lab.mkdir()
    shutil.copy(client.__file__, lab)
    shutil.copy(EXAMPLE, lab)
    write_dataset(short_table("straight", 2.0), lab / "clips", size=64)
    for package in (zmq, msgpack):
        folder = Path(package.__file__).parent
        shutil.copytree(folder, lab / folder.name)
    for libraries in Path(zmq.__file__).parents[1].glob("pyzmq.libs"):
        shutil.copytree(libraries, lab / libraries.name)
    bare = [sys.executable, "-S", "-E"]
    assert subprocess.run([*bare, "-c", "import numpy"], cwd=lab, capture_output=True).returncode

    options = (
        "--task",
        "bumper",
        "--model",
        "online",
        "--port",
        0,
        "--participant",
        "01",
        "--headless",
    )
    with Command("serve", *options, folder=tmp_path) as serve:
        printed = subprocess.check_output(
            [*bare, EXAMPLE.name, serve.printed["Hub"]], cwd=lab, text=True
        )
        serve.interrupt()
        serve.finish()
    assert float(printed.split()[-1]) > 0.5
    with Recording(tmp_path / serve.printed["Recording"]) as recording:
        session = read_session(recording)
        assert not recording.refused()
    (trial,) = session.counted
    assert (session.participant, trial.answer) == ("01", "red")
    assert (trial.actions[0], trial.actions[-1]) == (0, 1)
