"""Flip one bit of a recording at a time, and see whether changed data can pass unnoticed.

For each flip, plain SQLite says whether anything stored has changed. If so, `verify` must fail.
Whether or not, a reader must give the original messages or an error.
"""

import argparse
import contextlib
import logging
import random
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path

from caromlab.services.records.verify import verify_recording
from caromlab.streaming.codec import encode
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.base import TYPES
from caromlab.streaming.recording import Recording

EXAMPLE = Path(__file__).parents[1] / "tests" / "formats" / "recording-v2.sqlite"


def dump(path: Path) -> object:
    """Every table, and the messages once more through their index."""
    tables = ("sqlite_master", "extent", "runs", "totals", "snapshot", "messages")
    queries = [f"SELECT * FROM {table}" for table in tables]
    queries += ["SELECT * FROM messages ORDER BY topic, source, seq"]
    queries += ["PRAGMA user_version", "PRAGMA application_id"]
    try:
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            return [db.execute(query).fetchall() for query in queries]
    except (sqlite3.Error, UnicodeDecodeError):
        return None


def readings(path: Path) -> dict[str, object]:
    """What each way of reading gives. One that raises an error is left out."""
    found: dict[str, object] = {}
    with contextlib.suppress(StreamingError), Recording(path) as recording:
        found["runs"] = recording.runs
        with contextlib.suppress(StreamingError):
            found["rows"] = list(recording.rows())
        for topic, kind in TYPES.items():
            with contextlib.suppress(StreamingError):
                found[topic] = [encode(m) for batch in recording.batches(kind) for m in batch]
    return found


def passes(path: Path) -> bool:
    try:
        return verify_recording(path).intact
    except StreamingError:
        return False


def flip_bits(original: Path, count: int, seed: int) -> Counter[str]:
    """Half of the flips fall anywhere, and half on the headers and the small tables."""
    content, rng = original.read_bytes(), random.Random(seed)
    page = int.from_bytes(content[16:18])
    headers = [start + n for start in range(0, len(content), page) for n in range(24)]
    small = [n for n in range(7 * page) if content[n]]
    places = [range(len(content)), small, range(len(content)), [*range(120), *headers]]
    truth, read = dump(original.absolute()), readings(original)
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            changed = bytearray(content)
            changed[rng.choice(places[number % 4])] ^= 1 << rng.randrange(8)
            (path := Path(folder, "flipped.sqlite")).write_bytes(changed)
            if not readings(path).items() <= read.items():
                outcomes["MISREAD"] += 1
            elif not passes(path):
                outcomes["found"] += 1
            else:
                outcomes["changed nothing" if dump(path) == truth else "MISSED"] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, nargs="?", default=EXAMPLE)
    parser.add_argument("--flips", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    outcomes = flip_bits(options.recording, options.flips, options.seed)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    raise SystemExit(outcomes["MISSED"] + outcomes["MISREAD"] > 0)


if __name__ == "__main__":
    main()
