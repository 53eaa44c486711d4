"""Clients that are not part of the session: a bare script, and a display on another host."""

import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest

from caromlab.streaming import client
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.keys import write_key
from caromlab.streaming.messages.task import Prediction
from tests.conftest import need_program
from tests.warm_start import PYTHON

EXAMPLE = Path(__file__).parents[2] / "examples" / "print_predictions.py"

LAB = """
from caromlab.streaming.client import Client
from caromlab.streaming.hub import running_hub
with running_hub("s.sqlite", listen="10.77.0.1", port=5770, key="lab.key") as address:
    with Client(address, key="lab.key") as source:
        print(flush=True)
        while True:
            source.publish("secret", text="for key holders")
            source.flush()
"""
DISPLAY = """
import zmq
from client import Client, HubError
address = "10.77.0.1:5770"
with Client(address, topics=["secret"], key="lab.key", display=True, timeout_s=60) as display:
    print(display.receive(60)[0][1]["text"])
try:
    Client(address, topics=None, timeout_s=0.5)
except HubError:
    print("no answer without the key")
context = zmq.Context()
for knows_the_hub in (False, True):
    listener = context.socket(zmq.SUB)
    if knows_the_hub:
        listener.curve_serverkey = zmq.curve_public(open("lab.key", "rb").read().strip())
        listener.curve_publickey, listener.curve_secretkey = zmq.curve_keypair()
    listener.connect("tcp://10.77.0.1:5772")
    listener.subscribe(b"")
    print("heard", listener.poll(500))
context.destroy(0)
"""


def test_the_short_example_prints_live_predictions(tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) <= 25
    prediction = Prediction(model="online", trial=3, input_t=0, belief={"red": 0.75, "green": 0.25})
    with (
        running_hub(tmp_path / "s.sqlite") as address,
        Bus(address) as bus,
        (out := tmp_path / "out.txt").open("w") as file,
        subprocess.Popen([sys.executable, EXAMPLE, address], stdout=file) as example,
    ):
        while not out.read_text().endswith("\n") and example.poll() is None:
            bus.send(prediction)
            bus.poll(0.05)
        example.kill()
    assert out.read_text().split()[:7] == ["trial", "3", "online", "red:", "0.75", "green:", "0.25"]


@pytest.fixture
def hosts():
    """Two network namespaces, joined to each other and to nothing else."""
    ip = need_program("ip")
    if os.geteuid() != 0:
        pytest.skip("network namespaces need root")
    names = [f"caromlab-{secrets.token_hex(4)}" for _ in range(2)]
    try:
        for name in names:
            subprocess.run([ip, "netns", "add", name], check=True)
        link = f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}"
        subprocess.run([ip, *link.split()], check=True)
        for number, name in enumerate(names, 1):
            steps = f"addr add 10.77.0.{number}/24 dev wire\nlink set wire up\nlink set lo up\n"
            subprocess.run([ip, "-n", name, "-batch", "-"], input=steps, text=True, check=True)
        yield [[ip, "netns", "exec", name, PYTHON, "-c"] for name in names]
    finally:
        for name in names:
            subprocess.run([ip, "netns", "delete", name], check=False)


def test_a_display_on_another_host_gets_everything_with_the_key_and_nothing_without(
    hosts, tmp_path
):
    write_key(tmp_path / "lab.key")
    (tmp_path / "client.py").write_bytes(Path(client.__file__).read_bytes())
    with subprocess.Popen([*hosts[0], LAB], cwd=tmp_path, stdout=subprocess.PIPE) as lab:
        try:
            lab.stdout.readline()
            seen = subprocess.check_output([*hosts[1], DISPLAY], cwd=tmp_path, text=True)
        finally:
            lab.kill()
    assert seen.splitlines() == ["for key holders", "no answer without the key", *["heard 0"] * 2]
