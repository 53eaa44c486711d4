"""The tracker `published`, which plays a person's gaze in step with the viewings."""

from caromlab.streaming.gaze.settings import SourceContext, TrackerSettings
from caromlab.streaming.gaze.source import Source


class PublishedGaze(TrackerSettings, frozen=True):
    study: str = ""
    person: str = ""

    follows_trials = True
    exclusive_keys = ("study", "person")

    def __post_init__(self) -> None:
        if not (self.study and self.person):
            raise ValueError("published gaze needs `study` and `person`")

    @property
    def replayed(self) -> str:
        return f"participant {self.person} of {self.study}"

    def open(self, context: SourceContext) -> Source:
        from caromlab.services.live.published.person import published_trials
        from caromlab.streaming.gaze.in_step import InStepSource

        gaze = {trial.scene.name: trial.gaze for trial in published_trials(self.study, self.person)}
        return InStepSource(gaze, context, self.kind, self.replayed)
