"""The values that a study adds to each trial: labels, answers to questions, and a hook's log."""

import bisect
import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from caromlab.services.records.columns import MOST_COLUMNS, Field, UniqueNames, column_name
from caromlab.services.records.gaze import FEW_MESSAGES
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.trial_index import TrialIndex
from caromlab.services.rig.accepted import Accepted
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.task import Scene, Session
from caromlab.streaming.recording import Recording

LABEL, QUESTION, HOOK = "label", "question", "hook"
"""The origins of a `Field`."""

Details = dict[Field, Any]


def trial_details(accepted: Accepted, session: SessionRecord, index: TrialIndex) -> list[Details]:
    """Return each trial's values, including the answers given for its block or its session."""
    answers = accepted.read(Answer)
    of_trial: dict[int, Details] = defaultdict(dict)
    of_block: dict[str, Details] = defaultdict(dict)
    recurring = _recurring(answers, session)
    for answer, i in zip(answers, index.named_by(answers).tolist(), strict=True):
        if _is_loose(answer) and answer.name in recurring:
            target = of_trial[_trial_before(answer, session)]
        else:
            target = of_trial[i] if answer.trial else of_block[answer.block]
        target[QUESTION, answer.name] = answer.value
    steps = hook_steps(accepted)
    for step, i in zip(steps, index.named_by(steps).tolist(), strict=True):
        of_trial[i] |= {(HOOK, name): value for name, value in step.values.items()}
    return [
        {(LABEL, name): value for name, value in trial.labels.items()}
        | of_block[""]
        | of_block[trial.shown.block]
        | of_trial[i]
        for i, trial in enumerate(session.trials)
    ]


def session_details(accepted: Accepted, session: SessionRecord) -> Details:
    """The person's own labels, and their answers that belong to no block and no trial."""
    answers = accepted.read(Answer)
    recurring = _recurring(answers, session)
    own = (answer for answer in answers if _is_loose(answer) and answer.name not in recurring)
    labels: Details = {(LABEL, name): value for name, value in session.labels.items()}
    return labels | {(QUESTION, answer.name): answer.value for answer in own}


def name_design_first(files: Iterable[Path], names: UniqueNames) -> None:
    """Reserve column names for all labels, and then for all questions, before any hook's values.

    Otherwise the meaning of a column would depend on which block and which person came first.
    """
    labels: list[Field] = []
    questions: list[Field] = []
    for file in files:
        # Damage can show as any error. The reading that follows names the file.
        with contextlib.suppress(Exception), Recording(file) as recording:
            labelled: list[Session | Scene] = [*recording.read(Session), *recording.read(Scene)]
            labels += {(LABEL, name): None for message in labelled for name in message.labels}
            questions += {(QUESTION, answer.name): None for answer in recording.read(Answer)}
    for field in list(dict.fromkeys(labels + questions))[:MOST_COLUMNS]:
        column_name(field, names)


def hook_steps(accepted: Accepted) -> list[HookStep]:
    """Read the hook steps in order of time, without their drawings, which can take gigabytes."""
    batches = accepted.batches(HookStep, FEW_MESSAGES)
    steps = (replace(step, marks=[], mask=None) for batch in batches for step in batch)
    return sorted(steps, key=lambda step: step.t)


def _is_loose(answer: Answer) -> bool:
    """Whether an answer belongs to no trial and no block."""
    return not (answer.trial or answer.block)


def _recurring(answers: Sequence[Answer], session: SessionRecord) -> set[str]:
    """Name the session-wide questions that were asked again after further trials.

    Each answer to them belongs to the trial before it, and not to the whole session.
    """
    places = defaultdict(set)
    for answer in filter(_is_loose, answers):
        places[answer.name].add(_trial_before(answer, session))
    return {name for name, found in places.items() if len(found) > 1}


def _trial_before(answer: Answer, session: SessionRecord) -> int:
    return bisect.bisect(session.trials, answer.t, key=lambda trial: trial.onset_t) - 1
