"""Write the subjects, sessions and events of a BIDS data set."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import polars as pl

from caromlab.services.records.bids import sidecars
from caromlab.services.records.bids.gaze import write_gaze
from caromlab.services.records.bids.text import label, title, tsv
from caromlab.services.records.collection import RecordingFile
from caromlab.services.records.columns import UniqueNames, joined
from caromlab.services.records.exported import ExportedRecording
from caromlab.services.records.table_files import write_json

DESCRIPTION, SOURCE_DATA = "dataset_description.json", "sourcedata"

_EVENT_COLUMNS = ("onset", "duration", "trial_type", "response_time", "HED", "stim_file", "channel")
"""The column names that the BIDS specification reserves in an events file."""


class BidsWriter:
    """Each person is a subject, and each of their recordings is a session."""

    def __init__(self, folder: Path, members: Sequence[RecordingFile]) -> None:
        self._folder, subjects = folder, UniqueNames()
        self._places: dict[Path, tuple[str, int]] = {}
        counts: Counter[str] = Counter()
        # An id that is a valid label keeps it, whatever other ids come down to.
        for member in sorted(members, key=lambda m: (not m.participant.isalnum(), m.started)):
            wish = label(member.participant or member.file.stem)
            subject = "sub-" + subjects.of(member.participant or member.file, wish, joint="x")
            counts[subject] += 1
            self._places[member.file] = subject, counts[subject]
        self._has_sessions = max(counts.values()) > 1
        self._people: dict[str, dict[str, pl.Series]] = {}
        self._event_names = UniqueNames(_EVENT_COLUMNS)
        self._person_names = UniqueNames(["participant_id", "HED"])

    def add(self, recording: ExportedRecording) -> int:
        """Write one recording's files, and give the number of its gaze samples."""
        subject, session = self._places[recording.member.file]
        levels = [subject, f"ses-{session}"] if self._has_sessions else [subject]
        name = "_".join([*levels, f"task-{label(recording.task)}"])
        stem = self._folder.joinpath(*levels, "beh", name)
        stem.parent.mkdir(parents=True)
        span = write_gaze(recording, stem)
        events = self._events(recording.trials, span.first_s)
        Path(f"{stem}_events.tsv").write_bytes(tsv(events, header=True))
        write_json(Path(f"{stem}_events.json"), sidecars.events(recording, events.columns))
        self._note_person(subject, recording)
        return span.samples

    def finish(self) -> None:
        """Write the files that describe the whole data set."""
        people = joined(pl.DataFrame(self._people[subject]) for subject in sorted(self._people))
        (self._folder / "participants.tsv").write_bytes(tsv(people, header=True))
        write_json(self._folder / "participants.json", sidecars.participants(people.columns))
        write_json(self._folder / DESCRIPTION, sidecars.description(version("caromlab")))
        (self._folder / "README").write_text(sidecars.README, encoding="utf-8")

    def _events(self, trials: pl.DataFrame, zero_s: float) -> pl.DataFrame:
        own = trials.to_dict()
        first = {
            "onset": (own["onset_s"] - zero_s).round(6),
            "duration": own.pop("duration_s"),
            "trial_type": own["block"].fill_null(own["condition"]),
            "response_time": own.pop("rt_s"),
        }
        return pl.DataFrame(first | {title(self._event_names, k): v for k, v in own.items()})

    def _note_person(self, subject: str, recording: ExportedRecording) -> None:
        """Add to `participants.tsv`.

        A value on which a person's sessions disagree is left empty.
        """
        person = self._people.setdefault(subject, {"participant_id": pl.Series([subject])})
        columns = {
            name: recording.trials.get_column(name).head(1) for name in recording.person_columns()
        }
        for name, value in (
            {"participant": pl.Series([recording.member.participant])} | columns
        ).items():
            known = person.setdefault(column := title(self._person_names, name), value)
            if known.to_list() != value.to_list():
                person[column] = known.clear(1)
