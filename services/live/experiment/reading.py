"""The screens that the participant only reads or watches: pages, examples and breaks."""

import functools
from collections.abc import Callable

from msgspec.structs import replace

from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trial_setup import TrialSetup
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.steps import Instructions, PlacedBreak, ReadingStep, TextPage
from caromlab.services.rig.words import Words


def screens_of(step: ReadingStep, presenter: Presenter, planned: int) -> list[Callable[[], None]]:
    """List a step's screens, each as a function that shows it.

    `planned` is 0 if it is not known.
    """
    if isinstance(step, PlacedBreak):
        return [functools.partial(_rest, step, presenter, planned)]
    if isinstance(step, TextPage):
        step = Instructions([step.text], examples=0)
    protocol = presenter.rig.protocol
    condition = protocol.condition if step.condition is None else step.condition
    count = protocol.examples if step.examples is None else step.examples
    screens: list[Callable[[], None]] = [
        functools.partial(presenter.page, "instructions", page)
        for page in pages_of(step, presenter.rig, presenter.words)
    ]
    screens[1:1] = [
        functools.partial(_example, presenter, n, count, condition) for n in range(count)
    ]
    return screens


def pages_of(step: Instructions, rig: Rig, words: Words) -> list[str]:
    """The texts of some instructions, with this person's keys."""
    if (own := rig.protocol.instructions if step.pages is None else step.pages) is not None:
        return [words.with_keys(page) for page in ([own] if isinstance(own, str) else own) if page]
    pages = get_presentation(rig.task).pages
    condition = rig.protocol.condition if step.condition is None else step.condition
    known = () if step.after is None else pages(step.after, words)
    return [page for page in pages(condition, words) if page and page not in known]


def _example(presenter: Presenter, number: int, count: int, condition: str) -> None:
    """Play one example.

    A presentation reads the condition and the count from the rig, so the rig is changed meanwhile.
    """
    rig = presenter.rig
    presenter.rig = replace(
        rig, protocol=replace(rig.protocol, examples=count, condition=condition)
    )
    presenter.setup = TrialSetup(condition)
    try:
        get_presentation(rig.task).play_example(presenter, number)
    finally:
        presenter.rig = rig


def _rest(step: PlacedBreak, presenter: Presenter, planned: int) -> None:
    name = "break" if planned else "break_open"
    presenter.page("break", presenter.words(name, done=step.trials_done, total=planned))
    every = presenter.rig.protocol.recalibrate_every_breaks
    presenter.operator.recalibrate |= every > 0 and step.number % every == 0
