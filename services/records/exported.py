"""The contents of one recording for export, either complete or anonymised."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import Document
from caromlab.services.records.anonymous import Anonymiser
from caromlab.services.records.collection import RecordingFile
from caromlab.services.records.details import session_details
from caromlab.services.records.tables import Tables


class ShownScene(NamedTuple):
    trial: int
    name: str
    """The scene's name in the tables, or empty if the scene cannot be read."""
    document: Document


class ExportedRecording:
    """One recording's tables and scenes.

    Writers read only from here, so none skips the anonymiser.
    """

    def __init__(
        self, member: RecordingFile, tables: Tables, anonymiser: Anonymiser | None
    ) -> None:
        self.member, self._tables, self._anonymiser = member, tables, anonymiser
        self.screen = tables.session.screen
        self.task = self._word(tables.session.task_name)
        self.gaze_kind = self._word(tables.session.gaze_kind)
        self.gaze_simulated = tables.session.gaze_simulated
        self.gaze_rate_hz = max((t.rate_hz for t in tables.session.trackers), default=0.0)

    @property
    def names(self) -> list[str]:
        """The names of the tables to write."""
        kept = self._anonymiser.tables if self._anonymiser else self._tables.names
        return [name for name in self._tables.names if name in kept]

    def parts(self, name: str) -> Iterator[pl.DataFrame]:
        """The rows of a table, in parts."""
        if name == "trials":
            return iter([self.trials])
        return self._parts(name)

    @cached_property
    def trials(self) -> pl.DataFrame:
        return next(self._parts("trials"))

    def table(self, name: str) -> pl.DataFrame:
        return pl.concat(self.parts(name))

    def person_columns(self) -> list[str]:
        """The columns of `trials` that describe the person."""
        given = self._tables.naming.trials.given
        fields = session_details(self._tables.accepted, self._tables.session)
        names = (self._word(given[field]) for field in fields if field in given)
        return [name for name in names if name in self.trials]

    def scenes(self) -> Iterator[ShownScene]:
        """The scene of each trial."""
        tables = self._tables
        for trial, name in zip(tables.session.trials, tables.index.scene_names, strict=True):
            if trial.task:
                document = encode_scene(trial.task, trial.scene)
                kept = self._anonymiser.document(document) if self._anonymiser else document
                yield ShownScene(trial.number, self._word(name), kept)
            elif trial.shown.scene and not self._anonymiser:
                yield ShownScene(trial.number, "", trial.shown.scene)

    def about(self) -> dict[str, Any]:
        """Return the participant, the screen and the settings of each run, for `session.json`."""
        runs = [run._asdict() for run in self._tables.recording.runs]
        if self._anonymiser:
            runs = list(map(self._anonymiser.run, runs))
        return {"participant": self.member.participant, "screen": self.screen, "runs": runs}

    def _parts(self, name: str) -> Iterator[pl.DataFrame]:
        for part in self.member.parts(self._tables, name):
            anonymiser = self._anonymiser
            yield anonymiser.table(name, part, self.member, self._tables) if anonymiser else part

    def _word(self, text: str) -> str:
        return self._anonymiser.word(text) if self._anonymiser else text
