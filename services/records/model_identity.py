"""Tell apart different models that had the same name, so that a report never pools them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from caromlab.agents.loading.names import agent_label
from caromlab.streaming.messages.system import Note
from caromlab.streaming.recording import Recording

MODEL_NOTE = "model"
"""The kind of the note in which a fitted model gives its `name`, `agent` and `params`."""

Identity = tuple[tuple[str, str], ...]
"""A model's agent and settings, as names and values. It is empty if nothing is known of them."""


class ModelStart(NamedTuple):
    """The moment from which a name stands for a certain model."""

    t: float
    name: str
    identity: Identity | None
    """The model, or None in a run whose rig has no model of this name."""


def model_starts(recording: Recording) -> list[ModelStart]:
    """List the starts in order of time.

    A fitted model's own note comes after the rig's entry, and so replaces it.
    """
    rigs = [run.settings.get("rig", {}).get("models", ()) for run in recording.runs]
    listed = [
        {m["name"] or agent_label(m["agent"]): _identity(m["agent"], m["set"]) for m in models}
        for models in rigs
    ]
    starts = [
        ModelStart(run.start_s, name, models.get(name))
        for run, models in zip(recording.runs, listed, strict=True)
        for name in set().union(*listed)
    ]
    for note in recording.read(Note):
        match note.data:
            case {"name": str(name), "agent": str(agent), "params": dict(params)} if (
                note.kind == MODEL_NOTE
            ):
                starts.append(ModelStart(note.t, name, _identity(agent, params)))
    return sorted(starts, key=lambda start: start.t)


def identity_at(starts: Sequence[ModelStart], name: str, t: float) -> Identity | None:
    """Return the model that a name stood for at time `t`. A resume may have changed it."""
    return next((s.identity for s in reversed(starts) if s.name == name and s.t <= t), ())


def differences(identities: Sequence[Identity]) -> Iterator[str]:
    """Describe, for each model, the settings that it does not share with all the others."""
    shared = set.intersection(*map(set, identities))
    for identity in identities:
        own = ", ".join(f"{key} = {value}" for key, value in identity if (key, value) not in shared)
        yield own or ("default settings" if identity else "unknown settings")


def _identity(agent: str, settings: Mapping[str, Any]) -> Identity:
    return ("agent", agent), *sorted((key, str(value)) for key, value in settings.items())
