"""The tables of a rig file as typed values. docs/reference/rig.md explains each setting."""

import ipaddress
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from caromlab.agents.loading.names import agent_label
from caromlab.envs.task import get_task
from caromlab.services.rig.senders import key_sources
from caromlab.services.rig.words import check_words
from caromlab.streaming.gaze.settings import TrackerSettings
from caromlab.streaming.geometry import Screen
from caromlab.streaming.lsl.settings import LslSettings

FORMAT_VERSION = 1
MAX_TRIALS = 100_000
ROW_ENDS = {"bottom-left": "z", "bottom-right": "m"}
"""The keys that are named by their position. Each has its US letter until the keyboard is read."""

Count = Annotated[int, Meta(ge=0, le=MAX_TRIALS)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]
Hertz = Annotated[float, Meta(ge=1, le=1000)]


class RigTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the rig file."""


class WindowSettings(RigTable, frozen=True):
    fullscreen: bool = True
    display: Annotated[int, Meta(ge=0, le=15)] = 0
    vsync: bool = True
    refresh_hz: Hertz | None = None
    scene_height_deg: Annotated[float, Meta(ge=1, le=90)] | None = None
    photodiode: Literal["none", "top-left", "top-right", "bottom-left", "bottom-right"] = (
        "bottom-right"
    )
    photodiode_px: Annotated[int, Meta(ge=5, le=200)] = 60
    display_lag_ms: Annotated[float, Meta(ge=0, le=500)] = 0.0
    show_model: str = ""
    font: str = ""


class KeySettings(RigTable, frozen=True):
    responses: tuple[str | int, ...]
    """The response keys. A whole number stands for that digit's key."""
    counterbalance: bool = False
    advance: str = "space"
    sources: tuple[str, ...] = ()
    """The names of other clients whose keys count as responses, such as a button box."""

    @property
    def names(self) -> list[str]:
        return [ROW_ENDS.get(name := str(key).lower(), name) for key in self.responses]

    @property
    def used(self) -> list[str]:
        """The response keys, and the one that advances."""
        return [*self.names, self.advance.lower()]

    def __post_init__(self) -> None:
        keys = self.used
        if len(set(keys)) < len(keys):
            raise ValueError("the response keys and `advance` must all differ")
        if "escape" in keys:
            raise ValueError("the escape key is the operator's")


class StimulusSettings(RigTable, frozen=True):
    scenes: tuple[str, ...] | str = ()
    practice: tuple[str, ...] | str | None = None
    trials: Annotated[int, Meta(ge=1, le=MAX_TRIALS)] | None = None
    repeats: Annotated[int, Meta(ge=1, le=MAX_TRIALS)] = 1
    shuffle: bool = True
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    generate: bool = False
    adaptive: tuple[str, ...] | Literal["information"] = ()
    secret: str = ""

    def __post_init__(self) -> None:
        if self.generate and (self.scenes or not self.trials):
            raise ValueError("`generate` needs `trials`, and no `scenes`")
        if self.rivals and not len(self.rivals) == len(set(self.rivals)) == 2:
            raise ValueError('`adaptive` names two different models, or is "information"')

    @property
    def rivals(self) -> tuple[str, ...]:
        """The two models whose disagreement orders the trials, if that is the adaptive rule."""
        return () if isinstance(self.adaptive, str) else self.adaptive


class ProtocolSettings(RigTable, frozen=True):
    instructions: tuple[str, ...] | None = None
    examples: Count = 0
    example_plays: Annotated[int, Meta(ge=1, le=10)] = 2
    condition: str = ""
    fixation: Literal["gaze", "drift-check", "timed", "none"] = "none"
    fixation_s: Seconds = 0.3
    fixation_radius_deg: Annotated[float, Meta(gt=0, le=30)] = 2.0
    fixation_timeout_s: Seconds = 10.0
    swap_colours: bool = False
    break_every: Count = 0
    recalibrate_every_breaks: Count = 2
    between_trials_s: Seconds = 0.3

    def __post_init__(self) -> None:
        if self.fixation == "gaze" and self.fixation_timeout_s <= self.fixation_s:
            raise ValueError("`fixation_timeout_s` must be longer than `fixation_s`")


class ModelSettings(RigTable, frozen=True):
    agent: str
    name: str = ""
    set: dict[str, Any] = {}
    rate_hz: Hertz | None = None
    late_ms: Annotated[float, Meta(gt=0, le=3_600_000)] = 100.0

    @property
    def label(self) -> str:
        return self.name or agent_label(self.agent)


class MonitorSettings(RigTable, frozen=True):
    """Where the monitor's page is served."""

    enabled: bool = True
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    """0 takes any free port. With a fixed port, an open page carries on into the next session."""
    listen: str = "127.0.0.1"
    """The address to listen on. From another machine, even viewing needs the link's token."""

    def __post_init__(self) -> None:
        try:
            ipaddress.IPv4Address(self.listen)
        except ValueError:
            raise ValueError(f"`listen` is an IPv4 address, not {self.listen!r}") from None

    @property
    def is_local(self) -> bool:
        return ipaddress.IPv4Address(self.listen).is_loopback


class HubSettings(RigTable, frozen=True):
    port: Annotated[int, Meta(ge=0, le=65535)] = 0
    listen: str = "127.0.0.1"
    key: str = ""

    @property
    def options(self) -> dict[str, Any]:
        """These settings as the keywords of `Hub`."""
        return {"port": self.port, "listen": self.listen, "key": self.key or None}


class OutputSettings(RigTable, frozen=True):
    folder: str = "recordings"


class Rig(RigTable, frozen=True, kw_only=True):
    """All settings of a session, apart from the participant and the study."""

    version: int = FORMAT_VERSION
    task: str
    screen: Screen = Screen()
    window: WindowSettings = WindowSettings()
    keys: KeySettings
    stimuli: StimulusSettings = StimulusSettings()
    protocol: ProtocolSettings = ProtocolSettings()
    tracker: TrackerSettings
    """`convert_rig` makes this an instance of the settings class that its `kind` names."""
    lsl: LslSettings = LslSettings()
    monitor: MonitorSettings = MonitorSettings()
    hub: HubSettings = HubSettings()
    output: OutputSettings = OutputSettings()
    words: dict[str, str] = {}
    """The texts that replace those of `default_words`."""
    models: Annotated[tuple[ModelSettings, ...], Meta(max_length=16)] = ()

    @property
    def key_sources(self) -> list[str]:
        """The names of the clients that may answer for the participant."""
        return key_sources(msgspec.structs.asdict(self.keys), msgspec.structs.asdict(self.lsl))

    def __post_init__(self) -> None:
        self._check_task()
        self._check_models()
        if self.words:
            check_words(self.task, self.words)
        screen = self.screen
        stretch = screen.width_cm / screen.width_px / (screen.height_cm / screen.height_px)
        if not 0.95 < stretch < 1.05:
            raise ValueError(
                f"[screen] has {screen.width_px} x {screen.height_px} pixels on "
                f"{screen.width_cm:g} x {screen.height_cm:g} cm, so its pixels would not be square"
            )

    def _check_task(self) -> None:
        task, protocol = get_task(self.task), self.protocol
        if len(self.keys.responses) != len(task.response.keys):
            raise ValueError(f"keys.responses needs one key for each of {task.response.keys}")
        if protocol.condition and protocol.condition not in task.conditions:
            choices = ", ".join(task.conditions) or "this task has none"
            raise ValueError(f"there is no protocol.condition {protocol.condition!r} ({choices})")
        if protocol.swap_colours and not task.swap:
            raise ValueError(f"protocol.swap_colours: {self.task} has no colours to swap")

    def _check_models(self) -> None:
        labels = [model.label for model in self.models]
        for label in labels:
            if labels.count(label) > 1:
                raise ValueError(f"two models are both called {label!r}; give one a `name`")
        for key, names in (
            ("stimuli.adaptive", self.stimuli.rivals),
            ("window.show_model", filter(None, [self.window.show_model])),
        ):
            if unknown := [name for name in names if name not in labels]:
                raise ValueError(f"{key}: {unknown[0]!r} is not among the [[models]] {labels}")
