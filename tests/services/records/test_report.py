import json
import shutil

import pytest

from caromlab.streaming.messages.task import Session
from tests.recordings import PARTICIPANT, record, session


def rows_by_section(out):
    sections = {}
    for table in json.loads(out)["tables"]:
        sections.setdefault(table["section"], []).extend(table["rows"])
    return sections


def test_models_are_scored_only_on_what_they_had_said_in_time(known, tmp_path, cli):
    code, out, _ = cli("report", known, "--out", tmp_path / "r.html", "--json")
    sections = rows_by_section(out)
    overview = sections["Data quality"][0]
    assert (code, overview["Trials"], overview["Samples missing"]) == (0, 2, 0)
    assert overview["No eye (%)"] == pytest.approx(100 * 100 / 2100)
    bad, good = sections["Model against person: bumper, simulated gaze"]
    assert (bad["Agreement"]["value"], good["Agreement"]["value"]) == (0, pytest.approx(8 / 11))
    bad, good = sections["Accuracy before the response: bumper, simulated gaze"]
    assert [row["0.1 s before (n = 2)"]["value"] for row in (bad, good)] == [0, 1]
    assert [row["0.25 s before (n = 2)"]["value"] for row in (bad, good)] == [0, 0]


def test_the_page_keeps_text_as_text_and_marks_what_is_simulated(known, tmp_path, cli, browser):
    assert cli("report", known, "--out", tmp_path / "r.html").code == 0
    with browser.new_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        text = page.inner_text("body")
        assert page.locator("b[onclick], i").count() == 0
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3
    assert PARTICIPANT in text
    assert "The gaze is not a live eye's in known.sqlite" in text


def test_a_folder_gives_a_row_each_and_never_pools_simulated_people(known, tmp_path, cli):
    shutil.copy(known, tmp_path)
    robot = Session(t=0.5, participant="robot", task="bumper", simulated=True)
    record(tmp_path / "robot.sqlite", [*session(hole=(3.7, 3.75)), robot])
    record(tmp_path / "empty.sqlite", [])
    _, out, _ = cli("report", tmp_path, "--out", tmp_path / "r.html", "--json")
    sections = rows_by_section(out)
    assert [row["Trials"] for row in sections["Data quality"]] == [0, 2, 2]
    assert sum(name.startswith("Model against person") for name in sections) == 2
    assert any("robot.sqlite: 50 gaze samples" in text for text in json.loads(out)["notices"])


def test_a_session_named_twice_is_refused(known, tmp_path, cli):
    copy = shutil.copy(known, tmp_path / "copy.sqlite")
    assert "is the same session as" in cli("report", known, copy, "--out", tmp_path / "r.html").err


def test_the_report_cannot_be_written_over_a_recording(known, cli):
    assert "must end in .html" in cli("report", known, "--out", known).err
