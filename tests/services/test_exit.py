import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = """
from caromlab.envs.plugins import import_target
from caromlab.services.cli.main import main

main(["--version"])
import_target("mine:act")(None)
"""
AGENT = """
log = open("log.txt", "w")

def act(observation):
    log.write("seen")
"""


def test_a_file_that_outside_code_leaves_open_is_written_at_the_end(tmp_path, cold_start):
    (tmp_path / "mine.py").write_text(AGENT)
    subprocess.run([sys.executable, "-c", COMMAND], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "log.txt").read_text() == "seen"


INTERRUPTED = """
import signal
from pathlib import Path

def act(observation):
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.raise_signal(signal.SIGINT)
        Path("cleaned up").touch()
    return 0
"""


@pytest.mark.parametrize(
    ("handler", "code"), [(signal.default_int_handler, 130), (signal.SIG_IGN, 0)]
)
def test_a_second_ctrl_c_spares_the_clean_up_and_a_background_job_ignores_both(
    cli, tmp_path, monkeypatch, handler, code
):
    monkeypatch.chdir(tmp_path)
    Path(f"interrupted_{code}.py").write_text(INTERRUPTED)
    cli("generate", "plinko", "--n", 1, "--out", "worlds")
    before = signal.signal(signal.SIGINT, handler)
    try:
        assert cli("predict", f"interrupted_{code}:act", "worlds", "--out", "p.csv").code == code
    finally:
        signal.signal(signal.SIGINT, before)
    assert Path("cleaned up").exists()
