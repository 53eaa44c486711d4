"""The study and the rig that replay a published person."""

import warnings
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from caromlab.agents.data.studies import needed_files
from caromlab.envs.errors import InputError
from caromlab.envs.labels import Labels
from caromlab.envs.responses.base import Value
from caromlab.envs.task import task_names
from caromlab.services.live.default_rigs import demo_rig
from caromlab.services.live.published.person import published_trials
from caromlab.services.rig.file import tracker_settings
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import History, Participant, Study
from caromlab.services.rig.study.steps import PlannedTrial, Step

REFRESH_HZ = 120


class PublishedSession(Study):
    """A study that repeats one person's trials. `trials` limits it to so many, without practice."""

    adapts = False

    def __init__(self, task: str, person: str, trials: int | None = None) -> None:
        self.task, self._data, self._person = task, get_procedure(task).replayable, person
        self.name = f"{self._data}-{person}"
        shown = published_trials(self._data, person)
        shown = [trial for trial in shown if not trial.practice][:trials] if trials else shown
        self._responses = {trial.scene.name: trial.response for trial in shown}
        self._trials = [
            PlannedTrial(it.scene, practice=it.practice, condition=it.condition) for it in shown
        ]

    def steps(self, history: History) -> Iterator[Step]:
        return iter(self._trials)

    def stored_response(self, trial: PlannedTrial) -> Value:
        return self._responses[trial.scene.name]

    def labels(self, participant: Participant) -> Labels:
        return {"replayed_study": self._data, "replayed_person": self._person}


def person_demo(
    task: str | None,
    person: str,
    trials: int | None = None,
    seed: int = 0,
    models: Sequence[str] = (),
    tell: Callable[[str], None] = warnings.warn,
) -> tuple[Rig, Study | None]:
    """Return the rig and the study with which `run_tryout` replays a person.

    If the data have not been downloaded, `tell` is called with a notice, and the result is the
    usual demo's rig and no study.
    """
    possible = [name for name in task_names() if get_procedure(name).replayable]
    if (task := task or possible[0]) not in possible:
        raise InputError(
            f"--person needs --task {' or '.join(possible)}: {task} has no one to replay"
        )
    rig = demo_rig(task, trials=trials, seed=seed, models=models)
    data = get_procedure(task).replayable
    if needed_files(data):
        tell(
            f"The data of {data} are not here, so this demo has a synthetic eye and replays no one."
            f" To get them, run: caromlab data get {data}"
        )
        return rig, None
    rig = replace(
        rig,
        tracker=tracker_settings({"kind": "published", "study": data, "person": person}),
        protocol=replace(rig.protocol, fixation="timed"),  # The data have no gaze at the cross.
        window=replace(rig.window, refresh_hz=REFRESH_HZ),
    )
    return rig, PublishedSession(task, person, trials)
