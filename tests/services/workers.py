"""Workers for the supervisor's tests."""

import time
from pathlib import Path

from caromlab.envs.errors import InputError
from caromlab.services.runtime.worker import settle


def count(worker, total=None):
    bus = worker.connect()
    worker.ready("counting")
    sent = 0
    while worker.running() and sent != total:
        sent += 1
        bus.publish("count", filler=bytes(500))
        time.sleep(0.002)
    return sent


def leave_open(worker, path):
    global _log
    _log = Path(path).open("w")  # noqa: SIM115
    settle(urgent=False)
    worker.ready()
    _log.write("the last line")


def refuse(worker):
    raise InputError("rig.toml: no such tracker")


def hang_once(worker):
    worker.ready()
    worker.running()
    if worker.restarts == 0:
        time.sleep(600)
    return worker.restarts


def beat(worker, total):
    worker.ready()
    for _ in range(total):
        worker.running()
    worker.connect().publish("beaten")


def idle(worker):
    worker.running()
    worker.ready()
    while worker.running():
        time.sleep(0.01)
