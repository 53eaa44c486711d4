import json
import shutil

import pytest
from msgspec.structs import replace

from caromlab.services.pages.page import Chart
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.gaze import SetupResult
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Session
from tests.pages import AWKWARD_NAMES, check_page, squeezed
from tests.recordings import PARTICIPANT, record, session, trial


def rows_by_section(out):
    sections = {}
    for table in json.loads(out)["tables"]:
        sections.setdefault(table["section"], []).extend(table["rows"])
    return sections


def record_with(models, path, messages, **options):
    with (
        running_hub(path, {"rig": {"models": models}}, **options) as address,
        Bus(address, "test") as bus,
    ):
        for message in messages:
            bus.send(message)


@pytest.fixture
def report(cli, tmp_path, monkeypatch):
    """Report on a path, without drawing, and give the rows by section and the notices."""
    monkeypatch.setattr(Chart, "panels", [])

    def run(path):
        code, out, _ = cli("report", path, "--out", tmp_path / "r.html", "--json")
        assert code == 0
        return rows_by_section(out), " ".join(json.loads(out)["notices"])

    return run


def test_models_are_scored_only_on_what_they_had_said_in_time(known, tmp_path, cli):
    code, out, _ = cli("report", known, "--out", tmp_path / "r.html", "--json")
    sections = rows_by_section(out)
    overview = sections["Data quality"][0]
    assert (code, overview["Trials"], overview["Samples missing"]) == (0, 2, 0)
    assert overview["No eye (%)"] == pytest.approx(100 * 100 / 2100)
    bad, good = sections["Model against person: bumper, simulated gaze"]
    assert (bad["Agreement"]["value"], good["Agreement"]["value"]) == (0, pytest.approx(8 / 11))
    before = sections["Agreement before the response: bumper, simulated gaze"]
    assert [(*list(row.values())[:3], row["Agreement"]["value"]) for row in before] == [
        ("bad", 0.25, 2, 0),
        ("bad", 0.1, 2, 0),
        ("good", 0.25, 2, 0),
        ("good", 0.1, 2, 1),
    ]


def test_the_page_keeps_text_as_text_and_marks_what_is_simulated(known, tmp_path, cli, browser):
    assert cli("report", known, "--out", tmp_path / "r.html").code == 0
    with browser.new_page() as page:
        page.goto((tmp_path / "r.html").as_uri())
        text = page.inner_text("body")
        assert page.locator("b[onclick], i").count() == 0
        assert page.locator("figure.chart:has(img)").count() == 3
    assert PARTICIPANT in text
    assert "The gaze is simulated or replayed in known.sqlite" in text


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


def test_files_that_cannot_be_used_are_named_and_the_rest_are_reported(known, tmp_path, cli):
    copy = shutil.copy(known, tmp_path / "copy.sqlite")
    (junk := tmp_path / "junk.sqlite").write_text("not a database, though long enough for one" * 9)
    (empty := tmp_path / "empty").mkdir()
    code, out, err = cli("report", junk, known, copy, empty, "--out", tmp_path / "r.html", "--json")
    assert code == 1
    assert rows_by_section(out)["Data quality"][0]["Recording"] == known.name
    assert len(json.loads(out)["errors"]) == len(err.splitlines()) == 3
    for text in (err, (tmp_path / "r.html").read_text("utf-8")):
        assert all(part in text for part in ("junk.sqlite", "is the same session as", "holds no"))
    assert cli("report", junk, "--out", tmp_path / "none.html").code == 1
    assert not (tmp_path / "none.html").exists()


def test_models_that_share_a_name_are_pooled_only_if_they_are_the_same(tmp_path, report):
    for name, lag_s in (("a", 0.5), ("b", 0.9), ("c", 0.5)):
        models = [{"agent": "online", "name": "good", "set": {"lag_s": lag_s}}]
        record_with(models, tmp_path / f"{name}.sqlite", trial(1, 1.0))
    sections, notices = report(tmp_path)
    trials = {row["Model"]: row["Trials"] for row in sections["Model against person: bumper"]}
    assert trials == {"bad": 3, "good #1": 2, "good #2": 1}
    before = sections["Agreement before the response: bumper"]
    assert {row["Model"]: row["Responses"] for row in before} == trials
    assert "#1 has lag_s = 0.5 (a.sqlite, c.sqlite); #2 has lag_s = 0.9 (b.sqlite)" in notices


def test_files_of_one_name_and_many_awkward_models_stay_apart(tmp_path, cli, browser):
    said = [m for m in trial(2, 3.0) if getattr(m, "model", "") == "good"]
    models = [replace(message, model=name) for name in AWKWARD_NAMES for message in said]
    for folder, more in (("lab/月曜", models), ("lab/tuesday", [])):
        (tmp_path / folder).mkdir(parents=True)
        record(tmp_path / folder / "001.sqlite", [*session(), *more])
    found = json.loads(cli("report", tmp_path, "--out", tmp_path / "r.html", "--json").out)
    names = [row["Recording"] for row in found["tables"][0]["rows"]]
    assert names == ["tuesday/001.sqlite", "月曜/001.sqlite"]
    assert {f"Data quality / {name}" for name in names} < {t["section"] for t in found["tables"]}
    legends = check_page(browser, tmp_path / "r.html", found["tables"])
    assert [name for name in AWKWARD_NAMES if squeezed(name) not in legends] == []


def test_a_fit_file_that_changed_during_a_session_is_another_model(tmp_path, report):
    said = [
        Note(t=t, kind="model", text="", data={"name": "good", "agent": "online", "params": params})
        for t, params in ((0, {"beta": 1, "paths": 9}), (2.5, {"beta": 2, "paths": 9}))
    ]
    _, notices = report(record(tmp_path / "a.sqlite", [*said, *trial(1, 1.0), *trial(2, 3.0)]))
    assert "#1 has beta = 1 (a.sqlite); #2 has beta = 2 (a.sqlite)" in notices


def test_a_model_that_stays_silent_is_scored_as_guessing(tmp_path, report):
    hard = [m for m in trial(2, 3.0) if getattr(m, "model", "") != "good"]
    sections, _ = report(record(tmp_path / "a.sqlite", [*trial(1, 1.0), *hard]))
    _, good = sections["Model against person: bumper"]
    assert (good["Trials"], good["Silent (%)"]) == (2, 50)
    assert good["Agreement"]["value"] == pytest.approx((8 / 11 + 1 / 3) / 2)


def test_a_model_is_scored_in_just_the_runs_whose_rig_has_it(tmp_path, report):
    path, dead = tmp_path / "a.sqlite", {"agent": "online", "name": "", "set": {}}
    record_with([], path, trial(1, -1.0))
    record_with([dead], path, trial(2, 9000.0), resume=True)
    *_, online = report(path)[0]["Model against person: bumper"]
    assert (online["Model"], online["Trials"], online["Silent (%)"]) == ("online", 1, 100)


def test_the_conditions_of_one_session_are_kept_apart(tmp_path, report):
    messages = [*trial(1, 1.0), *trial(2, 3.0, condition="dim")]
    sections, _ = report(record(tmp_path / "a.sqlite", messages))
    for title in ("bumper", "bumper, dim"):
        assert [row["Trials"] for row in sections[f"Model against person: {title}"]] == [1, 1]


def test_a_crash_shows_in_the_overview_and_the_notices(tmp_path, report):
    record(tmp_path / "clean.sqlite", trial(1, 1.0))
    record(tmp_path / "cut.sqlite", [*trial(1, 1.0), *trial(2, 3.0, ending=())])
    with running_hub(tmp_path / "open.sqlite"):  # A file looks like this after a kill.
        sections, notices = report(tmp_path)
    statuses = [row["Status"] for row in sections["Data quality"]]
    assert statuses == ["closed", "had a crash", "crashed or running"]
    assert "open.sqlite: The session crashed" in notices
    assert "cut.sqlite: These trials were cut off: 2." in notices
    assert "clean.sqlite" not in notices


def test_without_a_tracker_no_samples_are_counted(tmp_path, report):
    sections, _ = report(record(tmp_path / "a.sqlite", trial(1, 1.0)))
    overview = sections["Data quality"][0]
    assert (overview["No eye (%)"], overview["Samples missing"]) == (None, None)


def test_the_report_cannot_be_written_over_a_recording(known, cli):
    assert "must end in .html" in cli("report", known, "--out", known).err


def test_a_validation_says_that_its_errors_were_typed_in(tmp_path, report):
    errors = {"mean_error_deg": 0.4, "max_error_deg": 0.9, "errors_from": "operator"}
    typed = SetupResult(t=0.5, action="calibrate", ok=True, text="", **errors)
    sections, _ = report(record(tmp_path / "a.sqlite", [typed, *trial(1, 1.0)]))
    (validation,) = (row for row in sections["Data quality"] if "Passed" in row)
    assert (validation["Worst error (deg)"], validation["Errors from"]) == (0.9, "operator")
