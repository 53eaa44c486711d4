"""Call a trial's hooks before each frame, record what they do, and flag slow or failed calls."""

import math
from collections.abc import Callable

from caromlab.envs.errors import count_of
from caromlab.services.hooks.finding import Hook, find_hook
from caromlab.services.hooks.frame import HookFrame
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.screen.hook_thread import GIVE_UP_S, HookThread, describe_failure
from caromlab.services.live.screen.presenter import Presenter
from caromlab.streaming.messages.hook import HookStep

_WHOLE_STEP_EVERY_S = 1.0
"""All marks are sent this often, for a monitor that joined late or missed a step."""
_FIRST_CALL_S = 5.0
"""The time allowed for the first call, which may import or compile. It comes before the onset."""
_LATE_SHARE = 0.02


def hooks_of(presenter: Presenter) -> list[Hook]:
    """The trial's own hook, and the one that the rig's `window.show_model` stands for."""
    hooks = [presenter.setup.hook] if presenter.setup.hook else []
    if model := presenter.rig.window.show_model:
        settings = {"model": model, "paths": False}
        hooks.append(find_hook("show-model", settings, models=[model], has_gaze=False))
    return hooks


class HookRun:
    """Runs the hooks of one trial. With no hook, it does nothing.

    If a hook fails or is late, the frame shows its last good overlay. After `GIVE_UP_S` of that,
    the hook is dropped and the trial goes on with the plain scene.
    """

    def __init__(self, presenter: Presenter, hooks: list[Hook]) -> None:
        self.overlay, self.ended = Overlay(), False
        self._presenter, self._hooks = presenter, hooks
        self._name = "+".join(hook.name for hook in hooks)
        self._wait_s = 0.5 / presenter.display.refresh_hz
        self._thread: HookThread | None = None
        self._values: dict[str, str | float | bool] = {}
        self._recorded, self._whole_s = Overlay(), -math.inf
        self._fresh = False
        self._failure = ""
        self._good_t = self._asked_sample_t = self._sample_t = math.nan
        self._late = self._late_in_a_row = 0

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    def begin(self, frame: Callable[[], HookFrame]) -> None:
        """Hold the onset back until the hook has answered, so that no frame is without it."""
        try:
            calls = [hook.start() for hook in self._hooks]
        except (Exception, SystemExit) as error:
            self._drop(f"it cannot start: {describe_failure(error)}")
            return
        self._thread = HookThread(calls, self._presenter.bus.now) if calls else None
        self._good_t = self._presenter.bus.now()
        self._consult(frame)
        while self._thread and not self._fresh:
            self._presenter.wait_until(self._presenter.bus.now() + self._wait_s)
            self._consult(frame)

    def update(self, frame: Callable[[], HookFrame]) -> None:
        """Bring `overlay` and `ended` up to date for the coming frame."""
        self._consult(frame)
        thread, now = self._thread, self._presenter.bus.now()
        late = bool(thread and thread.busy and now - thread.called_t > self._wait_s / 2)
        self._late += late
        self._late_in_a_row = (self._late_in_a_row + 1) * late
        if self._late_in_a_row > 1:
            self._flag("hook_slow", "took longer than a frame")

    def record(self, t: float, time_s: float, painted_t: float) -> None:
        """Publish the step of the frame that was flipped at `t`."""
        if not self._hooks:
            return
        overlay, kept = self.overlay, self.overlay.shared_marks(self._recorded)
        if time_s - self._whole_s >= _WHOLE_STEP_EVERY_S:
            kept, self._whole_s = 0, time_s
        step = HookStep(
            t=t,
            trial=self._presenter.trial,
            name=self._name,
            time_s=time_s,
            mask=None if overlay.mask is None else list(overlay.mask),
            kept=kept,
            marks=list(overlay.marks[kept:]),
            caption=overlay.caption,
            response=overlay.response,
            values=self._values,
            ended=self.ended,
            repeated=self.is_running and not self._fresh,
            gaze_age_s=painted_t - self._sample_t,
        )
        self._presenter.bus.send(step)
        self._recorded, self._values = overlay, {}

    def close(self) -> None:
        if self._thread:
            self._thread.close()
            self._thread = None
        if self._late > 1 + _LATE_SHARE * self._presenter.frames_shown:
            self._flag("hook_slow", f"was late for {count_of(self._late, 'frame')}")

    def _consult(self, frame: Callable[[], HookFrame]) -> None:
        if not (thread := self._thread):
            return
        now, self._fresh = self._presenter.bus.now, False
        if thread.busy:
            self._take(thread.answer(0))
        if not (thread.busy or self.ended):
            self._asked_sample_t, until_t = self._presenter.newest.sample_t, now() + self._wait_s
            thread.ask(frame())
            while not (answer := thread.answer(self._wait_s)) and now() < until_t:
                pass
            self._take(answer)
        patience_s = _FIRST_CALL_S if thread.busy and not self._presenter.trial else GIVE_UP_S
        if not self._fresh and now() - self._good_t > patience_s:
            if thread.busy:
                thread.interrupt()
            self._drop(f"it did not return in {patience_s:g} s" if thread.busy else self._failure)

    def _take(self, answer: HookFrame | str | None) -> None:
        if isinstance(answer, str):
            self._failure = answer
            self._flag("hook_failed", f"failed: {answer}")
        elif answer:
            self.overlay, self.ended, self._fresh = answer.overlay, answer.ended, True
            self._values |= answer.values
            self._good_t, self._sample_t = self._presenter.bus.now(), self._asked_sample_t

    def _drop(self, cause: str) -> None:
        self._presenter.flags.add("hook_failed")
        self._flag("hook_dropped", f"was given up, and the plain scene is shown: {cause}")
        self.close()
        self.overlay, self._sample_t = Overlay(), math.nan

    def _flag(self, flag: str, text: str) -> None:
        presenter = self._presenter
        if flag not in presenter.flags:
            presenter.flags.add(flag)
            text = f"{presenter.label}: the hook {self._name} {text}"
            if flag == "hook_slow":
                presenter.note(flag, text, "warning")
            else:
                presenter.note("hook", text, "alarm")
