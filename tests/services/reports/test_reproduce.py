import csv
import json
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec import structs

from caromlab.envs.errors import InputError
from caromlab.envs.plinko.task import TASK
from caromlab.services.pages.json_tables import json_tables
from caromlab.services.reports.reproduce.run import reproduce
from scripts.gaze_recovery import simulated_people
from tests.datasets import changed
from tests.pages import check_page
from tests.recordings import PARTICIPANT, TABLE, record, session
from tests.studies import study

ONLY_WITH_PEOPLE = [("score_sd", "people"), ("split_half_r", "people")]
AWKWARD = '=<script>$\\x$&"'


def by_name(records):
    return {(record["measure"], record["model"]): record for record in records}


def figures_in(folder):
    """Each figure's name, once it is seen to be valid SVG with a table of its numbers."""
    for svg in folder.glob("figures/*.svg"):
        ElementTree.parse(svg)
        assert len(svg.with_suffix(".csv").read_text().splitlines()) > 1
    return {svg.stem for svg in folder.glob("figures/*.svg")}


def test_plinko2022_is_reproduced_and_the_gaze_is_said_not_to_be(data, cli, browser, tmp_path):
    code, out, err = cli("reproduce", "plinko2022", "--out", tmp_path, "--json")
    assert code == 0
    assert "Participant 12 is included" in err
    results = by_name(json.loads(out)["results"])
    for measure in ("judgment_r", "judgment_rmse", "rt_r", "rt_rmse", "rt_slope"):
        for model in ("sequential", "uniform"):
            found = results[measure, model]
            assert found["low"] < float(found["published"]["Authors' outputs"]) < found["high"]
    assert results["extreme_judgments", "sequential"]["ours"] == pytest.approx(358, abs=15)
    bench = cli(
        "bench", "uniform", "--suite", "plinko2022", "--no-baselines", "--jobs", 1, "--json"
    )
    entry = json.loads(bench.out)["suites"]["plinko2022-v2"]["agents"]["uniform"]
    for measure, figure in (entry["skill"] | entry["likeness"]).items():
        if measure not in ("simulations", "divergence"):
            assert results[measure, "uniform"]["ours"] == pytest.approx(figure["value"])
    assert results["emd", "sequential"]["ours"] is None
    assert "own is not available" in json.loads(out)["not_reproduced"][0]
    verdicts = json.loads(out)["verdicts"]
    assert [each["verdict"] for each in verdicts] == ["held"] * 4 + ["not testable here"]
    assert verdicts[2]["ours"]["r of sequential"]["value"] == results["rt_r", "sequential"]["ours"]
    assert figures_in(tmp_path) >= {"stimuli", "sequential_run", "judgments", "response_times"}
    check_page(browser, tmp_path / "report.html", json.loads(out)["tables"])


def test_bumper2016_reaches_its_score_with_the_clock_beside_it(data, browser, tmp_path):
    report = reproduce(study("bumper2016"))
    check_page(browser, report.write(tmp_path), json_tables(report.blocks))
    when, which, *_, qualitative = report.verdicts
    assert (when.verdict, which.verdict, qualitative.verdict) == ("not held", "held", "not held")
    assert "beats the model" in when.reason
    assert "do not show it" in qualitative.reason
    results = by_name(report.records())
    assert results["score_r2", "online, CV"]["ours"] >= 0.78
    assert results["any_r", "clock"]["ours"] == pytest.approx(0.945, abs=1e-3)
    assert results["any_r", "online"]["published"] == {"2013 paper (another data set)": "0.84"}
    assert results["qualitative_score", "people"]["ours"] == pytest.approx(90, abs=0.5)
    assert np.isnan(results["score_r2", "online"]["ceiling"])
    assert all(
        set(values) <= set(results) | set(ONLY_WITH_PEOPLE) for values in report.published.values()
    )
    shown = set()
    for sheet in tmp_path.glob("figures/time_courses_*.csv"):
        shown |= {row["scene"] for row in csv.DictReader(sheet.read_text().splitlines())}
    assert len(shown) == 100


def test_occluded_tables_and_separate_people_get_their_own_measures(data, browser, tmp_path):
    report = reproduce(study("jtap2025").select_scenes(range(0, 50, 8)))
    check_page(browser, report.write(tmp_path), json_tables(report.blocks))
    results = by_name(report.records())
    for key in (*ONLY_WITH_PEOPLE, ("choice_r_occluded", "online, CV"), ("any_r_hidden", "clock")):
        assert np.isfinite(results[key]["ours"])
    assert 0.5 < results["score_r2", "online"]["ceiling"] < 1


def test_one_recording_of_one_table_gives_what_it_can(tmp_path, cli):
    code, out, _ = cli("reproduce", record(tmp_path / "a.sqlite", session()), "--out", tmp_path)
    assert code == 0
    assert "Cross-validation needs at least 5" in out
    assert out.count("[not testable here]") == 6
    assert figures_in(tmp_path) >= {"joint_histograms", "time_courses_01"}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert PARTICIPANT not in page
    assert TABLE.name not in page


@pytest.fixture(scope="module")
def tracked():
    worlds = [structs.replace(w, name=f"{AWKWARD}{i}") for i, w in enumerate(TASK.generate(5, 0))]
    return changed(simulated_people("sequential", worlds, 2), name=AWKWARD, people=(AWKWARD, "b"))


def test_a_report_with_gaze_opens_offline_and_names_stay_text(tracked, browser, tmp_path):
    pytest.importorskip("ot", reason="POT is not installed")
    report = reproduce(tracked)
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.write(tmp_path).as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.inner_text("h1").endswith(AWKWARD)
    assert page.locator("script").count() == 0
    assert "2022 paper (another data set)" in page.inner_text("main")
    assert page.inner_text("main").startswith("The paper's findings")
    assert page.locator("figure.chart:has(img)").count() == len(figures_in(tmp_path)) == 8
    page.close()
    assert AWKWARD in check_page(browser, tmp_path / "report.html", json_tables(report.blocks))
    assert np.isfinite(by_name(report.records())["emd", "visual features"]["ours"])
    with (tmp_path / "figures" / "gaze_traces.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["scene"].startswith("'=")
    (tmp_path / "figures" / "mine.txt").touch()
    reproduce(changed(tracked, gaze=None)).write(tmp_path, overwrite=True)
    assert not list(tmp_path.glob("figures/gaze_*"))
    assert (tmp_path / "figures" / "mine.txt").exists()


def test_a_path_is_enough_and_the_result_is_a_frame(tmp_path):
    report = reproduce(record(tmp_path / "a.sqlite", session()))
    people = report.to_frame().filter(measure="mean_score", model="people")
    assert people["ours"].item() == pytest.approx(20 + 100 * 8 / 11)
    assert len(repr(report)) < 150
    assert "<table>" in report._repr_html_()
    assert TABLE.name not in report._repr_html_()


def test_a_condition_that_the_paper_lacks_is_refused(tracked):
    with pytest.raises(InputError, match="cannot take the condition 'sound'"):
        reproduce(changed(tracked, condition="sound"))


def test_without_pot_the_rest_is_reported_with_the_install_command(tracked, monkeypatch):
    monkeypatch.setitem(sys.modules, "ot", None)
    report = reproduce(changed(tracked, rt_ms=None))
    assert "no response times" in report.limits[0]
    assert 'pip install ".[emd]"' in report.limits[1]
    assert ("judgment_r", "uniform") in by_name(report.records())
