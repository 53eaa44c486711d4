"""Give each new person the group, the order of blocks and the keys that balance a study."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from caromlab.envs.errors import InputError
from caromlab.envs.plugins import suggest
from caromlab.envs.task import get_task
from caromlab.services.live.setup import SUFFIX, SessionSetup, recording_path, stored_setup
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Study
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.system import OUTCOME_NOTE, Note
from caromlab.streaming.recording import Recording

T = TypeVar("T")


class Enrolled(NamedTuple):
    """A session that is already in the output folder."""

    setup: SessionSetup
    dismissed: bool = False
    """Whether the study ended the session early. The next person then takes this place."""


def enrolled(rig: Rig, simulated: bool = False) -> list[Enrolled]:
    """List the sessions in the output folder, either the simulated ones or the real ones."""
    found = []
    for path in sorted(Path(rig.output.folder).glob(f"*{SUFFIX}")):
        with contextlib.suppress(InputError, StreamingError):  # It is not a participant's, then.
            setup = stored_setup(path)[0]
            if setup.simulated == simulated:
                found.append(Enrolled(setup, bool(setup.study) and _was_dismissed(path)))
    return found


def enrol(
    rig: Rig,
    study: Study | None,
    participant: str,
    earlier: Sequence[Enrolled],
    group: str | None = None,
    order: int | None = None,
) -> SessionSetup:
    """Give a person the group, order and keys that the fewest people have had so far.

    Someone who returns for another session keeps their own.
    """
    name = study.name if study else ""
    own = [each.setup for each in earlier if each.setup.participant == participant]
    kept = (each.setup for each in earlier if each.setup.study == name and not each.dismissed)
    others = list({s.participant: s for s in kept if s.participant != participant}.values())
    groups = list(study.groups) if study else []
    if group is not None and group not in groups:
        raise InputError(f"--group: the study has no group {group!r}; {suggest(group, groups)}")
    before = next((s for s in own if s.study == name and s.group in (groups or [""])), None)
    if group is None:
        group = before.group if before else _rarest(groups or [""], lambda s: s.group, others)
    peers, count = [s for s in others if s.group == group], study.orders(group) if study else 1
    if order is not None and not 1 <= order <= count:
        raise InputError(f"--order must be from 1 to {count} for this study, not {order}")
    if order is None:
        orders = [before.order] if before and before.order <= count else range(1, count + 1)
        order = _rarest(orders, lambda s: s.order, peers, others)
    # Keys are balanced within each cell first, so that no group or order has one mapping only.
    cell, same_order = ([s for s in among if s.order == order] for among in (peers, others))
    keys = _rarest(_mappings(rig, own), lambda s: s.keys, cell, peers, same_order, others)
    secret = rig.stimuli.secret
    return SessionSetup(participant, "", keys, study=name, group=group, order=order, secret=secret)


def session_name(rig: Rig, study: Study | None, participant: str, resume: bool) -> str:
    """Return the default session name.

    It is the study's name if the person already has a recording of another study, and otherwise
    empty.
    """
    if study is None:
        return ""
    if resume:
        return study.name * recording_path(rig, participant, study.name).exists()
    with contextlib.suppress(InputError, StreamingError, FileNotFoundError):
        first = stored_setup(recording_path(rig, participant))[0]
        return study.name * (first.study != study.name and first.participant == participant)
    return ""


def _mappings(rig: Rig, own: Sequence[SessionSetup]) -> list[dict[str, str]]:
    """List the key mappings that a person may get, given their `own` earlier sessions."""
    actions, names = get_task(rig.task).response.keys, rig.keys.names
    plain, reverse = (dict(zip(order, actions, strict=True)) for order in (names, names[::-1]))
    for setup in own:
        if setup.keys.keys() == plain.keys() and set(setup.keys.values()) == set(actions):
            return [setup.keys]
    return [plain, reverse] if rig.keys.counterbalance else [plain]


def _rarest(
    choices: Iterable[T], had: Callable[[SessionSetup], Any], *among: Sequence[SessionSetup]
) -> T:
    """Return the choice that is rarest in the first list of people.

    Ties are broken by the later lists, and then by the order of the choices.
    """
    used = [list(map(had, people)) for people in among]
    return min(choices, key=lambda choice: [values.count(choice) for values in used])


def _was_dismissed(path: Path) -> bool:
    with Recording(path) as recording:
        notes = [note for note in recording.read(Note) if note.kind == OUTCOME_NOTE]
    return any(note.data.get("outcome") != "finished" for note in notes)
