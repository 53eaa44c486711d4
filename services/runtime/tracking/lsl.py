"""The processes that pass a session on to LSL, and take keys from it."""

import sys
import time
from collections.abc import Sequence

from caromlab.services.rig.senders import Senders
from caromlab.services.runtime.tracking.start import KEY_LINK_NOTE
from caromlab.services.runtime.worker import Worker
from caromlab.streaming.bus import Bus
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.lsl.key_inlet import KeyInlet
from caromlab.streaming.lsl.library import load_pylsl
from caromlab.streaming.lsl.outlets import TOPICS, Outlets
from caromlab.streaming.lsl.settings import LslSettings
from caromlab.streaming.messages.base import Message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import KeyEdge, Session

# LabRecorder collects every half second, and liblsl drops what is unsent when an outlet closes.
_LINGER_S = 1.0


def run_outlets(worker: Worker, lsl: LslSettings, has_gaze: bool) -> None:
    bus = worker.connect(TOPICS)
    joined_t, senders = bus.now(), Senders()
    outlets = Outlets(load_pylsl(lsl.network), lsl.name, bus.now)
    if worker.restarts:  # The snapshot's markers went out in this process's last life.
        held = [m for m in senders.follow(bus.poll()) if m.t >= joined_t or isinstance(m, Tracker)]
    else:
        held = senders.follow(_await_consumers(worker, bus, outlets, lsl, has_gaze))
    outlets.push(held)
    worker.ready()
    while worker.running():
        outlets.push(senders.follow(bus.poll(0.1)))
    until_s = time.monotonic() + (_LINGER_S if outlets.has_consumers() else 0)
    while time.monotonic() < until_s:
        outlets.push(senders.follow(bus.poll(0.1)))


def _await_consumers(
    worker: Worker, bus: Bus, outlets: Outlets, lsl: LslSettings, has_gaze: bool
) -> list[Message]:
    """Wait for a recorder to take the streams, and return the messages that came meanwhile."""
    held: list[Message] = []
    deadline = time.monotonic() + lsl.wait_for_recorder_s
    if lsl.wait_for_recorder_s:
        print(f"caromlab: waiting for a recorder to take the {lsl.name} streams", file=sys.stderr)
    while lsl.wait_for_recorder_s and worker.running():
        for message in bus.poll(0.05):
            held.append(message)
            if isinstance(message, Tracker):
                outlets.open_gaze(message)
        unborn = [f"{lsl.name}-gaze"] if has_gaze and "gaze" not in outlets.streams else []
        if not (waiting := outlets.without_consumer() + unborn):
            break
        if time.monotonic() > deadline:
            raise StreamingError(
                f"nothing took {', '.join(waiting)} within {lsl.wait_for_recorder_s:g} s; start"
                " the recorder, and check `network` under [lsl] and the firewall"
            )
    return held


def run_key_inlet(worker: Worker, lsl: LslSettings, keys: Sequence[str]) -> None:
    """Publish keys from an LSL stream.

    Only the experiment's keys pass, as it may carry all typing.
    """
    bus, senders = worker.connect([Session, Note]), Senders()
    inlet = KeyInlet(load_pylsl(lsl.network), lsl.keys_stream, bus.now)
    actions: dict[str, str] = {}
    may_be_down = worker.restarts > 0  # This life would not report the release of such a key.
    told: bool | None = None
    worker.ready()
    while worker.running():
        for session in (m for m in senders.follow(bus.poll()) if isinstance(m, Session)):
            actions, told = session.keys, None  # The experiment may be a new process.
            for key in actions if may_be_down else ():
                bus.send(KeyEdge(key=key, action=actions[key], down=False, forced=True))
        may_be_down = False
        for edge in inlet.poll(actions, 0.02):
            if edge.action or edge.key in keys:
                bus.send(edge)
        if told != inlet.connected:
            told = inlet.connected
            text = f"the LSL stream {lsl.keys_stream!r} is {'there' if told else 'gone'}"
            bus.send(Note(kind=KEY_LINK_NOTE, text=text, level="info" if told else "alarm"))
