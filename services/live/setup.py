"""Who takes part in a session, with which keys, and where it is recorded."""

import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import msgspec

from caromlab.envs.errors import InputError
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Participant
from caromlab.streaming.messages.system import Outcome
from caromlab.streaming.recording import Recording
from caromlab.streaming.recording_file import side_files

SUFFIX = ".sqlite"
READY_NOTE = "ready"
"""The kind of the note that says that every process has started."""

_MAX_ID_LENGTH = 64
_MAX_NAME_BYTES = 200
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class SessionSetup(msgspec.Struct, frozen=True):
    """The settings of a session that are not in its rig. The recording stores both."""

    participant: str
    recording: str
    keys: dict[str, str]
    """Each response key's action."""
    simulated: bool = False
    headless: bool = False
    study: str = ""
    """The study's name; empty if the rig's own procedure is run."""
    group: str = ""
    order: int = 1
    session: str = ""
    secret: str = ""
    plain_demo: bool = False
    """Whether this is a task's usual demo. It runs no outside code, so its processes may be
    forked, which starts them sooner."""

    @property
    def place(self) -> Participant:
        """The person's place in the study's design."""
        return Participant(self.participant, self.group, self.order, self.session, self.secret)


class RunSummary(NamedTuple):
    """How far a session got."""

    finished: int
    planned: int
    """The number of trials in the plan, or 0 if the study does not know it in advance."""
    recording: str
    outcome: Outcome = ""
    reason: str = ""
    """The outcome in words."""


def check_id(participant: str, what: str = "participant id") -> str:
    """Check and normalise an id, which is any short line of text. So "007" is not "7"."""
    if not 0 < len(participant) <= _MAX_ID_LENGTH or not participant.isprintable():
        raise InputError(f"a {what} is 1 to {_MAX_ID_LENGTH} printable characters")
    if participant != participant.strip():
        raise InputError(f"the {what} {participant!r} starts or ends with a space")
    return unicodedata.normalize("NFC", participant)


def recording_path(rig: Rig, participant: str, session: str = "") -> Path:
    """Return a person's file in the output folder. Unsafe characters are written as %XX.

    Many file systems ignore case and Unicode form. So that a study can be copied to any of them, a
    recording whose name differs only in those ways counts as this id's.
    """
    parts = [check_id(participant), *([check_id(session, "session name")] if session else [])]
    name = "+".join(re.sub(r"[^\w.-]", lambda found: quote(found[0], safe=""), p) for p in parts)
    if name[0] in ".-" or _WINDOWS_DEVICES.match(name):
        name = f"%{ord(name[0]):02X}{name[1:]}"
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"the participant id {participant!r} is too long for a file name")
    path = Path(rig.output.folder, name + SUFFIX)
    twins = (other for other in path.parent.glob("*") if _folded(other) == _folded(path))
    return path if path.exists() else min(twins, default=path)


def fresh_path(stem: str) -> Path:
    """A recording's name in the current folder that nothing has yet: demo-1, demo-2 and so on."""
    number = 1
    while (path := Path(f"{stem}-{number}{SUFFIX}")).exists() or side_files(path):
        number += 1
    return path


def stored_setup(path: Path) -> tuple[SessionSetup, dict[str, Any]]:
    """The setup that a recording was started with, and its rig's tables."""
    with Recording(path) as recording:
        settings = recording.info.settings
    try:
        return msgspec.convert(settings["sitting"], SessionSetup), settings["rig"]
    except (KeyError, msgspec.ValidationError):
        raise InputError(f"{path}: was not recorded by `caromlab run`") from None


def _folded(path: Path) -> str:
    # Windows compares in upper case, and macOS by folding.
    name = unicodedata.normalize("NFKD", unquote(path.name.replace("+", "\n")))
    return unicodedata.normalize("NFKD", name.upper().casefold())
