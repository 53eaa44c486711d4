"""Commands whose reader has gone, as after `| head -1`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from caromlab.services.live.session import run_participant
from caromlab.services.records.verify import verify_recording
from caromlab.services.rig.file import make_rig
from tests.services.live_support import SCREEN

STORED = Path(__file__).parents[1] / "formats" / "recording-v2.sqlite"
RIG = f"""
version = 1
task = "plinko"
{SCREEN}
[stimuli]
generate = true
trials = 1
practice = []
[protocol]
instructions = []
examples = 0
fixation = "none"
[monitor]
enabled = false
"""


def unread(*arguments, folder):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "caromlab.services", *arguments]
        result = subprocess.run(command, cwd=folder, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert "pipe" not in result.stderr.lower()
    return result.returncode


@pytest.mark.parametrize("arguments", [["--help"], ["verify", STORED, "--json"]])
def test_a_command_ends_quietly_with_its_own_exit_code(tmp_path, arguments, cold_start):
    assert unread(*arguments, folder=tmp_path) == 0


def test_a_session_runs_to_its_end(tmp_path, cold_start):
    (tmp_path / "rig.toml").write_text(RIG)
    run = ("run", "rig.toml", "--participant", "p1", "--simulate", "--headless")
    assert unread(*run, folder=tmp_path) == 0
    assert verify_recording(tmp_path / "recordings" / "p1.sqlite").trials == 1


def test_any_other_failure_to_print_leaves_the_id_unused(tmp_path):
    def fail(live):
        raise OSError("no space for the log")

    tables = {"stimuli": {"generate": True, "trials": 1}, "monitor": {"enabled": False}}
    rig = make_rig("plinko", **tables, models=[], output={"folder": str(tmp_path)})
    with pytest.raises(OSError, match="no space"):
        run_participant(rig, "p1", simulated=True, headless=True, on_ready=fail)
    assert list(tmp_path.iterdir()) == []
