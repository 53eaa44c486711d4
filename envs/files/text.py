"""Turn the bytes of a file that a user saved or typed into text."""

import math

from charset_normalizer import from_bytes

from caromlab.envs.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""In order of preference. The library takes UTF-16 and UTF-32 only with a byte-order mark."""


def decode_text(content: bytes) -> str:
    """The text in the first encoding that fits, with every line ending as a line feed."""
    # Ids and numbers are no prose, so how natural a reading looks must not count.
    readings = from_bytes(
        content,
        steps=1,
        chunk_size=16,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    for encoding in _ENCODINGS:
        for reading in readings:
            if encoding in reading.could_be_from_charset:
                return str(reading).replace("\r\n", "\n").replace("\r", "\n")
    raise InputError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
