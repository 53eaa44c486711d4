"""What a study adds to each trial: its labels, the answers to questions, and a hook's values."""

from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from caromlab.services.records.columns import Field
from caromlab.services.records.gaze import FEW_MESSAGES
from caromlab.services.records.session import SessionRecord
from caromlab.services.records.trial_index import TrialIndex
from caromlab.services.rig.accepted import Accepted
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.questions import Answer

LABEL, QUESTION, HOOK = "label", "question", "hook"
"""The origins of a `Field`."""

Details = dict[Field, Any]


def trial_details(accepted: Accepted, session: SessionRecord, index: TrialIndex) -> list[Details]:
    """For each trial. It also gets the answers that were given for its block or its session."""
    answers = accepted.read(Answer)
    of_trial: dict[int, Details] = defaultdict(dict)
    of_block: dict[str, Details] = defaultdict(dict)
    for answer, i in zip(answers, index.named_by(answers).tolist(), strict=True):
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
    own = (answer for answer in accepted.read(Answer) if not (answer.trial or answer.block))
    labels: Details = {(LABEL, name): value for name, value in session.labels.items()}
    return labels | {(QUESTION, answer.name): answer.value for answer in own}


def hook_steps(accepted: Accepted) -> list[HookStep]:
    """In order of time, and without what they drew, which can take gigabytes."""
    batches = accepted.batches(HookStep, FEW_MESSAGES)
    steps = (replace(step, marks=[], mask=None) for batch in batches for step in batch)
    return sorted(steps, key=lambda step: step.t)
