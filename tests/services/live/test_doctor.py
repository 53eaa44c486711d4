import json
import socket
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

from caromlab.services.live import doctor
from tests.services.live_support import SCREEN


def examine(cli, folder, tables, *options):
    (folder / "rig.toml").write_text(f'version = 1\ntask = "bumper"\n{SCREEN}\n{tables}')
    result = cli("doctor", folder / "rig.toml", "--json", *options)
    return result.code, {check["name"]: check for check in json.loads(result.out)["checks"]}


def test_a_sound_rig_passes_and_nothing_is_left_behind(cli, tmp_path):
    tables = '[[models]]\nagent = "online"\nlate_ms = 60000'
    _, checks = examine(cli, tmp_path, tables, "--headless", "--participant", "p1")
    assert all(check["ok"] for name, check in checks.items() if name != "disk")
    assert {"stimuli", "geometry", "disk", "participant", "hub", "model online"} <= checks.keys()
    assert checks["geometry"]["detail"].startswith("18.9 pixels a degree")
    assert [path.name for path in tmp_path.iterdir()] == ["rig.toml"]


def test_a_screen_without_vertical_sync_fails_with_the_remedy(cli, tmp_path, monkeypatch):
    window = SimpleNamespace(refresh_hz=60, free_hz=410.0, synced=False, queued_frames=0)
    monkeypatch.setattr(doctor, "_open_window", lambda *_: nullcontext(window))
    refresh = examine(cli, tmp_path, "")[1]["refresh"]
    assert not refresh["ok"]
    assert "Turn on vertical sync" in refresh["detail"]


def test_every_fault_is_reported_in_one_run(cli, tmp_path):
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings" / "p1.sqlite").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        tables = f"""
            [stimuli]
            scenes = "nowhere"
            [keys]
            responses = ["z", "mm"]
            [tracker]
            kind = "replay"
            file = "none.asc"
            [monitor]
            port = {taken.getsockname()[1]}
            [[models]]
            agent = "onlin"
        """
        code, checks = examine(cli, tmp_path, tables, "--participant", "p1")
    failed = {name: check["detail"] for name, check in checks.items() if not check["ok"]}
    assert code == 1
    assert failed.keys() >= {"stimuli", "participant", "monitor", "tracker link"}
    assert "did you mean 'online'" in failed["model onlin"]
    assert "no key 'mm'" in failed["window"]


def test_a_folder_that_denies_writing_is_tried_only_once(cli, tmp_path, monkeypatch):
    """Under such an ACL, Windows still calls the folder writable, and `tempfile` tries on."""
    tries, mkdir = [], Path.mkdir

    def deny(path, *arguments, **options):
        if tmp_path not in path.parents:
            return mkdir(path, *arguments, **options)
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "mkdir", deny)
    code, checks = examine(cli, tmp_path, "", "--headless")
    assert (code, len(tries)) == (1, 1)
    assert checks["output"]["detail"].endswith("cannot be written to: Access is denied")


def test_text_that_the_font_lacks_is_named_in_a_rig_and_in_a_study(cli, tmp_path):
    code, checks = examine(cli, tmp_path, '[words]\nfarewell = "\\u7d42"', "--headless")
    assert code == 1
    assert checks["text"]["detail"].startswith("words.farewell: the font cannot draw 終")

    study = tmp_path / "study.toml"
    design = """
        version = 1
        task = "bumper"
        groups = ["told", "untold"]
        [[blocks]]
        name = "plain"
        generate = 2
        ask = [{ name = "sure", text = "Sûr?", response = "rating" }]
    """
    study.write_text(design, encoding="utf-8")
    _, checks = examine(cli, tmp_path, "", "--headless", "--study", study)
    assert checks["study"]["ok"]
    assert checks["text"]["ok"]
    assert checks["keys"]["detail"].endswith("in the group told")
    study.write_text(design.replace("Sûr", "自信"), encoding="utf-8")
    code, checks = examine(cli, tmp_path, "", "--headless", "--study", study)
    assert (code, checks["hub"]["ok"]) == (1, True)
    assert "'sure': the font cannot draw 自, 信" in checks["study"]["detail"]
