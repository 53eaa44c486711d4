import subprocess
import sys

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
