"""The optional tables of a recording: `answers`, `hooks`, `traits` and `messages`."""

from typing import Any

import msgpack
import numpy as np
import polars as pl

from caromlab.services.records.columns import UniqueNames, message_columns, user_columns
from caromlab.services.records.details import HOOK, hook_steps
from caromlab.services.records.trial_index import TrialIndex
from caromlab.services.rig.accepted import Accepted
from caromlab.streaming.messages.base import TYPES, Message
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.task import Traits
from caromlab.streaming.recording import Recording

HOOK_COLUMNS = ("hook", "frame_time_s", "ended")
MESSAGE_COLUMNS = ("topic", "sender")

_ANSWER_FIELDS: dict[str, type] = {
    "t": float,
    "block": str,
    "name": str,
    "text": str,
    "response": str,
    "attempt": int,
    "correct": bool,
    "rt_s": float,
}
_ANSWER_COLUMNS = {"t": "time_s", "name": "question", "text": "wording", "response": "kind"}


def answer_table(accepted: Accepted, index: TrialIndex) -> pl.DataFrame:
    answers = accepted.read(Answer)
    values = [answer.value for answer in answers]
    frame = message_columns([answers], _ANSWER_FIELDS).rename(_ANSWER_COLUMNS)
    frame = frame.with_columns(
        pl.col("block").replace("", None),
        text=pl.Series([v if isinstance(v, str) else None for v in values], dtype=pl.String),
        number=pl.Series([None if isinstance(v, str) else v for v in values], dtype=pl.Float64),
    )
    about_trial = np.array([bool(answer.trial) for answer in answers], bool)
    return index.timed(frame, np.where(about_trial, index.named_by(answers), -1))


def hook_table(accepted: Accepted, index: TrialIndex, names: UniqueNames) -> pl.DataFrame:
    steps = hook_steps(accepted)
    frame = message_columns([steps], {"t": float, "name": str, "time_s": float, "ended": bool})
    frame.columns = ["time_s", *HOOK_COLUMNS]
    values = [{(HOOK, name): value for name, value in step.values.items()} for step in steps]
    return index.timed(frame, index.named_by(steps)).hstack(user_columns(values, names))


def trait_table(accepted: Accepted, index: TrialIndex) -> pl.DataFrame:
    rows = [
        (said.t, said.model, said.trials, trait, *estimate)
        for said in accepted.read(Traits)
        for trait, estimate in said.estimates.items()
    ]
    columns = {"time_s": float, "model": str, "trials_learnt": int, "trait": str}
    frame = pl.DataFrame(rows, columns | {"mean": float, "sd": float}, orient="row")
    return index.timed(frame, index.ended_before(frame["time_s"].to_numpy()))


def own_topics(recording: Recording) -> set[str]:
    return recording.topics() - TYPES.keys()


def message_table(recording: Recording, index: TrialIndex, names: UniqueNames) -> pl.DataFrame:
    sent = sorted(recording.rows(own_topics(recording)), key=lambda row: row.t)
    heads = [(row.t, row.topic, Message(source=row.source).sender) for row in sent]
    frame = pl.DataFrame(
        heads, {"time_s": float} | dict.fromkeys(MESSAGE_COLUMNS, str), orient="row"
    )
    values = [{(row.topic, k): v for k, v in _own_fields(row.payload)} for row in sent]
    return index.timed(frame).hstack(user_columns(values, names))


def _own_fields(payload: bytes) -> list[tuple[str, Any]]:
    """List a message's fields, without those that every message has.

    A payload that Python cannot decode is kept whole, as bytes.
    """
    try:
        fields = msgpack.unpackb(payload, strict_map_key=False, use_list=False).items()
    except (ValueError, TypeError):
        return [("payload", payload)]
    return [(str(name), value) for name, value in fields if name not in Message.__struct_fields__]
