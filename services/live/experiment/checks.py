"""Check that a study can run on a rig, before any participant starts it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from caromlab.envs.errors import InputError, naming
from caromlab.services.live.experiment.trial_list import TrialList, check_sizes, hook_of, make_plan
from caromlab.services.live.text_check import check_texts
from caromlab.services.rig.questions import Question
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Participant, Study
from caromlab.services.rig.study.placing import TrialPlacer, naming_block
from caromlab.services.rig.study.steps import Ask, Instructions, PlacedStep, PlacedTrial, TextPage

_LABEL, _SCENE_LABEL = "a label", "a scene's label"


def check_study(rig: Rig, study: Study) -> TrialList:
    """Take a simulated person of each group through the study, and check all that they would see.

    It returns the plan of the first group's person.
    """
    rig = study.on(rig)
    plans = [make_plan(rig, Participant("001", group), study) for group in study.groups or [""]]
    again = make_plan(rig, plans[0].participant, study) if study.adapts else plans[0]
    with naming(study.source):
        _check_repeatable(plans[0], again)
        steps = [step for plan in plans for step in plan.steps]
        placer = TrialPlacer(study, rig, plans[0].participant)
        steps += map(placer.place, study.possible_trials())
        _check_trials([step for step in steps if isinstance(step, PlacedTrial)], rig, study)
        _check_names(steps)
        check_texts(rig, dict(_texts(steps)), dict(_questions(steps)))
    return plans[0]


def _check_repeatable(plan: TrialList, again: TrialList) -> None:
    def comparable(step: PlacedStep) -> PlacedStep:
        """Leave out the hook, which may be a new function each time. The labels hold its name."""
        return replace(step, hook="", set={}) if isinstance(step, PlacedTrial) else step

    if list(map(comparable, plan.steps)) != list(map(comparable, again.steps)):
        raise InputError(
            "equal responses led to different steps, so a session could not be resumed; draw "
            "random numbers from history.random, and keep no state between sessions"
        )


def _check_trials(trials: Sequence[PlacedTrial], rig: Rig, study: Study) -> None:
    if not trials:
        raise InputError("it gives no trial")
    for trial in {(t.block, repr(t.hook), repr(t.set)): t for t in trials}.values():
        with naming_block(trial):
            hook_of(trial, rig, study)
    check_sizes(rig, {id(trial.scene): trial for trial in trials}.values())


def _check_names(steps: Sequence[PlacedStep]) -> None:
    """Refuse a name that is used for two things, since each label and question becomes a column."""
    from caromlab.services.records.trial_table import TRIAL_COLUMNS

    uses = dict.fromkeys(TRIAL_COLUMNS, "a column that every export has")
    for name, use in dict.fromkeys(pair for step in steps for pair in _columns(step)):
        if name in TRIAL_COLUMNS and use == _SCENE_LABEL:
            continue  # Scene files serve many studies. The export keeps it, under another name.
        use = _LABEL if use == _SCENE_LABEL else use
        if uses.setdefault(name, use) != use:
            raise InputError(f"{name!r} names {use}, and also {uses[name]}; choose another name")


def _columns(step: PlacedStep) -> Iterator[tuple[str, str]]:
    if isinstance(step, PlacedTrial):
        yield from ((n, _SCENE_LABEL if n in step.scene.labels else _LABEL) for n in step.labels)
    elif isinstance(step, Ask):
        when = "after a trial" if step.trial else "in a block" if step.block else "of the session"
        yield step.question.name, f"a {step.question.response} question {when}"


def _texts(steps: Sequence[PlacedStep]) -> Iterator[tuple[str, str]]:
    """Yield each page of text, after a short description by which its author can find it."""
    for step in steps:
        pages = step.pages if isinstance(step, Instructions) else None
        for text in [step.text] if isinstance(step, TextPage) else pages or ():
            yield f"the page {text[:40]!r}" + "..." * (len(text) > 40), text


def _questions(steps: Sequence[PlacedStep]) -> Iterator[tuple[str, Question]]:
    for step in steps:
        if isinstance(step, Ask):
            where = f"blocks.{step.block}: " if step.block else ""
            yield f"{where}the question {step.question.name!r}", step.question
