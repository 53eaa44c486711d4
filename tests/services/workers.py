"""Workers for the supervisor's tests."""

import time

from caromlab.envs.errors import InputError


def count(worker, total=None):
    bus = worker.connect()
    worker.ready("counting")
    sent = 0
    while worker.running() and sent != total:
        sent += 1
        bus.publish("count", filler=bytes(500))
        time.sleep(0.002)
    return sent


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
