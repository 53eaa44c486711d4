"""Results by condition, and films of recorded trials."""

import json

import numpy as np
import PIL.Image
import pytest
from scipy import stats

from caromlab.agents.stats.people import difference
from caromlab.envs.graphics.picture import RED
from caromlab.services.pictures.video import GAZE
from tests.pages import check_page
from tests.services.records.small_study import SECRET


def test_results_by_a_label_count_each_person_once(study, tmp_path, cli, browser):
    arguments = "report", study, "--out", tmp_path / "r.html", "--json"
    code, out, _ = cli(*arguments, "--by", "aid", "--by", "sex")
    tables = json.loads(out)["tables"]
    means, gaps, *_, losses, _ = (
        t["rows"] for t in tables if t["section"] == "Results by aid, sex: bumper"
    )
    rows = [(r["aid"], r["People"], r["Trials"], r["Correct (%)"]["value"]) for r in means]
    assert (code, rows) == (0, [("plain", 3, 4, 100), ("window", 3, 4, 0)])
    assert losses[1]["Log loss of good"]["value"] == pytest.approx(-np.log(0.01 / 3))  # A lapse.
    plain, window = [1.15, 1.25, 1.55], [2.15, 2.35, 2.95]
    for found, test in (
        (means, stats.ttest_1samp(plain, 0)),
        (gaps, stats.ttest_rel(window, plain)),
    ):
        ends = found[0]["confidence"]["low"], found[0]["confidence"]["high"]
        assert ends == pytest.approx(test.confidence_interval())
    attention = tables[1]["rows"][0]
    assert (attention["Catch trials"], attention["Catch trials correct"]) == (1, 0)
    assert "window,rathernotsay" in check_page(browser, tmp_path / "r.html", tables)


def test_an_unknown_label_is_refused(study, tmp_path, cli):
    code, _, err = cli(
        "report", study / f"{SECRET}2.sqlite", "--out", tmp_path / "r.html", "--by", "aids"
    )
    assert (code, "no trial has the label 'aids'" in err, [*tmp_path.iterdir()]) == (1, True, [])


def test_groups_of_different_people_are_compared_by_welchs_method():
    a, b = [1.0, 2.0, 4.0], [5.0, 9.0, 6.0, 14.0]
    found = difference(dict(zip("abc", a, strict=True)), dict(zip("defg", b, strict=True)))
    expected = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_trial_is_drawn_with_its_gaze_paths_and_hook(study, tmp_path, cli):
    pictures = []
    for number in (1, 2):
        out = tmp_path / f"{number}.png"
        assert cli("show", study / f"{SECRET}0.sqlite", "--trial", number, "--out", out)[0] == 0
        pictures.append(np.asarray(PIL.Image.open(out), int))
    plain, hooked = pictures

    def near(image, colour, within=70):
        return np.abs(image - colour).max(axis=-1) < within

    gaze_y, gaze_x = np.nonzero(near(plain[:550, :300], GAZE))
    assert (gaze_x.mean() / 900, gaze_y.mean() / 900) == pytest.approx((0.118, 0.213), abs=0.005)
    path_colour = 0.35 * np.array(RED) + 0.65 * 255
    assert near(plain[470:500, 450], path_colour, 30).any()
    assert (near(plain[270, 405], RED), near(hooked[270, 405], RED)) == (True, False)  # The mask.
    assert (near(plain[270, 800], 0), near(hooked[270, 800], 0)) == (False, True)  # The mark.


def test_a_trial_is_filmed_in_real_time(study, tmp_path, cli):
    arguments = "show", study / f"{SECRET}0.sqlite", "--out", tmp_path / "a.gif", "--width", 120
    assert "say which trial" in cli(*arguments)[2]
    assert "its trials are 1 to 3" in cli(*arguments, "--trial", 4)[2]
    assert cli(*arguments, "--trial", 2)[0] == 0
    with PIL.Image.open(tmp_path / "a.gif") as film:
        lengths_ms = [(film.seek(n), film.info["duration"])[1] for n in range(film.n_frames)]
    assert sum(lengths_ms) == pytest.approx(1050 + 1500, abs=80)
