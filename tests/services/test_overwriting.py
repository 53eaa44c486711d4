"""One rule for every command that writes."""

import os
import shutil
from pathlib import Path

import pytest

from caromlab.envs.files.outputs import writing_folder

STORED = Path(__file__).parents[1] / "formats" / "recording-v1.sqlite"
FIT = ["fit", "soft:act", "people.csv", "--scenes", "worlds", "--jobs", "1", "--starts", "1"]
SOFT = """
from typing import Annotated
from caromlab.agents.agent import Free

def act(observation, left: Annotated[float, Free(0.1, 0.9)] = 0.5):
    return [left, 1 - left, 0]
"""
# Each command, up to the name that it is given; that name; and a file that it then writes.
WRITERS = {
    "simulate": (["simulate", "worlds", "--out"], "a.csv", "a.csv"),
    "predict": (["predict", "nearest", "worlds", "--out"], "a.csv", "a.csv"),
    "sheet": (["show", "worlds", "--out"], "a.png", "a.png"),
    "pictures": (["show", "worlds", "--out"], "a", "a/world-0-2.png"),
    "generate": (["generate", "plinko", "--n", "2", "--out"], "a", "a/world-0-2.json"),
    "dataset": (["dataset", "worlds", "--size", "32", "--out"], "a", "a/stimuli.csv"),
    "export": (["export", "001.sqlite", "--out"], "a", "a/ball.csv"),
    "report": (["report", "001.sqlite", "--out"], "a.html", "a.html"),
    "reproduce": (["reproduce", "people.csv", "--scenes", "worlds", "--out"], "a", "a/results.csv"),
    "fit": ([*FIT, "--out"], "a.json", "a.json"),
    "bench": (
        ["bench", "nearest", "--suite", "plinko-ood", "--no-baselines", "--out"],
        "a",
        "a/results.json",
    ),
    "rig": (["rig", "plinko", "--out"], "a.toml", "a.toml"),
    "key": (["key"], "a.key", "a.key"),
}


@pytest.fixture(autouse=True)
def lab(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("generate", "plinko", "--n", 2, "--out", "worlds").code == 0
    shutil.copy(STORED, "001.sqlite")
    Path("people.csv").write_text("participant,scene,response\na,world-0-1,1\na,world-0-2,2\n")
    Path("soft.py").write_text(SOFT)


def everything():
    files = (file for file in Path().rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files if file.suffix != ".pyc"}


def refused(cli, *arguments):
    before, result = everything(), cli(*arguments)
    assert (result.code, everything() == before) == (1, True)
    return result.err.splitlines()[-1]


@pytest.mark.parametrize(("command", "out", "file"), WRITERS.values(), ids=WRITERS)
def test_a_file_is_replaced_only_when_asked_and_a_recording_never(cli, command, out, file):
    Path(file).parent.mkdir(exist_ok=True)
    shutil.copy(STORED, file)
    assert "is a recording" in refused(cli, *command, out, "--overwrite")

    Path(file).write_text("mine")
    assert f"{Path(file)}: already exists" in refused(cli, *command, out)
    assert cli(*command, out, "--overwrite").code == 0
    assert Path(file).read_bytes() != b"mine"
    assert not list(Path().rglob(".caromlab-*"))


@pytest.mark.parametrize("name", ["001.sqlite", "001.sqlite-wal", "002.SQLITE", "001.edf"])
def test_no_table_takes_the_name_of_a_recording(cli, name):
    assert "recording" in refused(cli, "simulate", "worlds", "--out", name, "--overwrite")


@pytest.mark.parametrize(
    "command",
    [
        ["simulate", "worlds", "--out", "worlds/../worlds/world-0-1.json"],
        ["predict", "nearest", "worlds/world-0-1.json", "--out", "linked.csv"],
        ["predict", "soft:act", "worlds", "--out", "soft.py"],
        [*FIT, "--out", "worlds/world-0-2.json"],
        ["reproduce", "results.csv", "--scenes", "worlds", "--out", "."],
    ],
)
def test_an_input_is_never_replaced(cli, command):
    os.link("worlds/world-0-1.json", "linked.csv")
    shutil.copy("people.csv", "results.csv")
    assert "is an input" in refused(cli, *command, "--overwrite")


def test_a_failure_while_writing_leaves_nothing_behind():
    def fail():
        with writing_folder("new/deeper") as draft:
            (draft / "half.csv").write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert not Path("new").exists()
