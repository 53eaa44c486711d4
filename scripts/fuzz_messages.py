"""Fuzz what the hub, the recorder and the monitor do with a message. It needs atheris.

    python scripts/fuzz_messages.py -max_total_time=60

Any frames must give an entry that SQLite stores, and whatever is admitted must be something that
the monitor can show. Arguments are libFuzzer's. Keep each finding as a case in
tests/streaming/test_intake.py.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["caromlab"]):
    from caromlab.services.runtime.monitor.page_state import TOPICS, PageState
    from caromlab.streaming.codec import decode
    from caromlab.streaming.intake import admit
    from caromlab.streaming.messages.base import TYPES
    from caromlab.streaming.recorder import Recorder, create_recording
    from caromlab.streaming.recording import Recording

NAMES = sorted(TYPES)
EXAMPLE = Path(__file__).parents[1] / "tests" / "formats" / "recording-v1.sqlite"


def check(data: bytes, recorder: Recorder, opening: list[tuple[str, bytes]]) -> None:
    topic = NAMES[sum(data[:1]) % len(NAMES)]
    entry = admit([topic.encode(), data[1:]], 0.0)
    recorder.append([entry])
    if entry.problem is None and TYPES[topic] in TOPICS:
        view = PageState()
        view.update([decode(*frames) for frames in [*opening, (topic, data[1:])]], 1.0)
        view.parts()


def main() -> None:
    with Recording(EXAMPLE) as recording:
        seeds = {row.topic: row.payload for row in reversed(list(recording.rows()))}
    opening = [(topic, seeds[topic]) for topic in ("session", "tracker", "scene", "trial")]
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        for topic, payload in seeds.items():
            (corpus / topic).write_bytes(bytes([NAMES.index(topic)]) + payload)
        create_recording(file := Path(folder, "fuzz.sqlite"), {})
        recorder = Recorder(file)
        atheris.Setup([*sys.argv, str(corpus)], lambda data: check(data, recorder, opening))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
