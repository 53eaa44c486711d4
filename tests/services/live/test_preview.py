import io
import json

import numpy as np
import pytest
from PIL import Image

from caromlab.envs.bumper.task import TASK
from caromlab.envs.graphics import picture as palette
from caromlab.envs.scene_files import save_scenes
from caromlab.services.live.preview.study import preview_study
from tests.pages import check_page
from tests.services.live_support import SCREEN, short_table

STUDY = """
version = 1
task = "bumper"
block_order = "latin-square"
instructions = "Hold <b>{red}</b>."

[[blocks]]
name = "plain"
scenes = ["tables"]
labels = { aid = "<none>" }
ask = [{ name = "confidence", text = "How sure were you?", response = "rating" }]

[[blocks]]
name = "window"
scenes = ["tables"]
labels = { aid = "window" }
hook = "gaze-window"
set = { radius_deg = 1 }
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_scenes(TASK, [short_table(name, 2.0) for name in "ab"], "tables")
    (tmp_path / "study.toml").write_text(STUDY)
    rig = f'version = 1\ntask = "bumper"\n{SCREEN}\n[tracker]\nkind = "mouse"'
    (tmp_path / "rig.toml").write_text(rig)
    return tmp_path


def test_a_preview_gives_orders_balance_and_length_and_runs_nothing(folder, cli, browser):
    result = cli("preview", "rig.toml", "--study", "study.toml", "--json", "--out", "p.html")
    preview = json.loads(result.out)
    assert [p["blocks"][0] for p in preview["people"]] == ["plain", "window"] * 2
    assert preview["balance"]["places"] == {"plain": [2, 2], "window": [2, 2]}
    assert preview["balance"]["trials"]["aid"] == {"<none>": 8, "window": 8}
    assert preview["people"][0]["minutes"] == round((4 * (0.3 + 2 + 1.5) + 2 * 3 + 0.6) / 60, 1)
    page = (folder / "p.html").read_text("utf-8")
    assert page.count("data:image/png") == len(preview["screens"]) + 4
    assert "<none>" not in page
    check_page(browser, folder / "p.html", preview["tables"])
    assert not (folder / "recordings").exists()
    assert "already exists" in cli("preview", "rig.toml", "--out", "p.html").err


def test_the_pictures_are_those_of_the_real_screens_with_their_hooks(folder):
    screens = preview_study("rig.toml", "study.toml", ["x"]).screens
    phases = ["instructions", "stimulus", "question", "feedback", "stimulus", "feedback"]
    assert [screen.phase for screen in screens[:6]] == phases
    assert screens[0].text == "Hold <b>Z</b>."
    plain, window = (
        (np.asarray(Image.open(io.BytesIO(screen.png)).convert("RGB")) == palette.SURFACE).all(2)
        for screen in screens
        if screen.phase == "stimulus"
    )
    assert plain.mean() > 0.3 > 0.05 > window.mean() > 0
