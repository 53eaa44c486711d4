"""The guide's study in the real window, with real keys and clicks, through to its results."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from caromlab.envs.bumper.table import Box
from caromlab.envs.bumper.task import TASK
from caromlab.envs.scene_files import save_scenes
from caromlab.services.live.screen.question_layout import QuestionLayout
from caromlab.services.live.screen.typeset import Typesetter
from caromlab.services.rig.study.loading import load_study
from caromlab.services.rig.words import Words
from caromlab.streaming.messages.task import Flip, Phase, Scene, Trial
from tests.services.live.test_session import kill_worker
from tests.services.live_support import SCREEN, Command, Desktop, short_table

EXAMPLE = Path(__file__).parents[4] / "examples" / "occlusion-study" / "study.toml"
RUN = "run", "rig.toml", "--study", "study.toml", "--participant", "007"


@pytest.fixture(scope="module")
def desktop():
    with Desktop(640, 400) as desktop:
        yield desktop


@pytest.fixture
def lab(tmp_path):
    """The guide's folder, with tables that take under a second."""
    shutil.copy(EXAMPLE, tmp_path)
    save_scenes(TASK, [short_table("easy", 0.8)], tmp_path / "practice")
    tables = [
        TASK.vary(short_table(f"t{n}", 0.8, occluders=(Box(600, 250, 700, 350),)), occluders=on)
        for n, on in enumerate([True, False])
    ]
    save_scenes(TASK, [TASK.vary(table, speed=1) for table in tables], tmp_path / "tables")
    rig = f'version = 1\ntask = "bumper"\n{SCREEN}\n[monitor]\nenabled = false'
    (tmp_path / "rig.toml").write_text(f"{rig}\n[window]\nrefresh_hz = 30")
    return tmp_path


class Volunteer:
    def __init__(self, desktop, session):
        self._desktop, self._session = desktop, session

    def sees(self, phase, words=""):
        assert words in self._session.expect(Phase, name=phase).text
        self._session.expect(Flip)
        self._session.expect(Flip)

    def reads(self, *pages):
        for words in pages:
            self.sees("instructions", words)
            self._desktop.do("key", "space")

    def clicks(self, question, answer):
        self.sees("question", question.text[:20])
        layout = QuestionLayout(question, Typesetter("", (640, 400)), Words("bumper"))
        at = layout.options[answer].centre if layout.options else layout.scale.at_px(answer)
        for x, y in at, layout.next.centre:
            self._desktop.do("mousemove", round(x), round(y), "click", "--delay", 0, 1)

    def types(self, words, text):
        self.sees("question", words)
        self._desktop.do("type", text)
        self._desktop.do("key", "Return")

    def predicts(self, rightly):
        """The key goes down ahead of the onset, so a slow machine gives the same response."""
        key = "z" if self._session.expect(Scene).swapped != rightly else "m"
        self._desktop.do("keydown", key)
        self._session.expect(Trial, event="end")
        self._desktop.do("keyup", key)


def test_from_consent_through_a_crash_to_a_table_by_condition(desktop, lab, cli):
    study = load_study(lab / "study.toml").settings
    (check,), (confidence,) = study.checks, study.blocks[1].ask
    with Command(*RUN, folder=lab, env=desktop.env) as session:
        person = Volunteer(desktop, session)
        person.sees("question", "You will predict")
        desktop.do("key", "1", "space")
        person.types("How old", "34")
        person.reads("Hold down Z for red", "While you hold")
        person.clicks(check, 0)
        person.reads("That was not right", "Hold down Z for red", "While you hold")
        person.clicks(check, 1)
        for rightly in False, True, True:
            person.predicts(rightly)
            person.sees("feedback", "Score")
            desktop.do("key", "space")
        person.reads("That was the practice", "always see the ball")
        person.predicts(True)
        person.clicks(confidence, 100)
        person.sees("instructions", "sometimes hidden")
        kill_worker(lab / "recordings" / "007.sqlite", "experiment")
        person.reads("goes on", "sometimes hidden")
        person.predicts(False)
        person.clicks(confidence, 0)
        person.types("How did you decide", "I guessed")
        session.expect(Phase, name="finished")
        session.interrupt()
        assert "2 of 2 trials" in session.finish()

    assert cli("export", lab / "recordings", "--out", lab / "results").code == 0
    trials = pl.read_csv(lab / "results" / "trials.csv")
    columns = "block", "occluders", "correct", "confidence", "age", "strategy", "block_order"
    assert trials.filter("counted").select(columns).rows() == [
        ("visible", False, True, 100, 34, "I guessed", "visible > hidden"),
        ("hidden", True, False, 0, 34, "I guessed", "visible > hidden"),
    ]
    assert trials.filter("practice")["correct"].to_list() == [False, True, True]
    by = "--by", "occluders", "--by", "speed"
    report = cli("report", lab / "recordings", *by, "--out", lab / "r.html", "--json")
    rows = next(t["rows"] for t in json.loads(report.out)["tables"] if "occluders" in t["rows"][0])
    assert [(row["occluders"], row["Correct (%)"]["value"]) for row in rows] == [
        (False, 100),
        (True, 0),
    ]


def test_someone_who_declines_leaves_no_file(desktop, lab):
    with Command(*RUN, folder=lab, env=desktop.env) as session:
        Volunteer(desktop, session).sees("question", "You will predict")
        desktop.do("key", "2", "space")
        assert "nothing was kept" in session.finish()
    assert not list((lab / "recordings").iterdir())
