"""Take a simulated person through a whole study at once, with no window and no clock."""

from collections.abc import Callable, Iterator

from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.services.rig.settings import Rig
from caromlab.services.rig.study.base import Participant, Study
from caromlab.services.rig.study.orders import digest
from caromlab.services.rig.study.sequence import FinishedTrial, Sequencer
from caromlab.services.rig.study.steps import Ask, PlacedStep, PlacedTrial
from caromlab.streaming.messages.questions import Answer
from caromlab.streaming.messages.task import Scene, Trial

Respond = Callable[[PlacedTrial, int], Trial]
"""A function that returns the `end` message of a trial, in the colours that were shown."""

_WRONG_SHARE = 0.25


def rehearse_study(
    study: Study, rig: Rig, participant: Participant, respond: Respond | None = None
) -> Iterator[PlacedStep]:
    """Yield the steps that a simulated person gets. The person passes every check.

    `respond` gives the responses. By default, the person is right in all practice trials, and in a
    random three quarters of the others.
    """
    sequencer = Sequencer(study, rig, participant, is_stand_in=respond is None)
    respond = respond or _stand_in(rig, participant)
    number = 0
    while (step := sequencer.step) is not None:
        yield step
        if isinstance(step, PlacedTrial):
            number += 1
            sequencer.finish(FinishedTrial(announcement(step, number), respond(step, number)))
        elif isinstance(step, Ask):
            question = step.question
            value = question.stand_in(number)
            sequencer.answer(Answer(name=question.name, value=value, response=question.response))
        else:
            sequencer.go_on()
        if len(sequencer.history.steps) > study.max_steps:
            raise InputError(
                f"{study.source}: it has not ended after {study.max_steps} steps; "
                "return None at the end, or raise its `max_steps`"
            )


def announcement(trial: PlacedTrial, number: int) -> Scene:
    """Return a trial's `scene` message, without the scene's content or its place on the screen."""
    return Scene(
        trial=number,
        name=trial.scene.name,
        scene={},
        position=trial.position,
        practice=trial.practice,
        practice_round=trial.practice_round,
        swapped=trial.swapped,
        condition=trial.condition,
        block=trial.block,
        labels=trial.labels,
    )


def _stand_in(rig: Rig, participant: Participant) -> Respond:
    """Return the default `Respond`. It runs no physics, so its `answer` is not the true one."""
    kind = get_task(rig.task).response
    right, wrong = (kind.encode(kind.action_of(len(kind.outcomes) - n)) for n in (1, 2))

    def respond(trial: PlacedTrial, number: int) -> Trial:
        correct = trial.practice or digest(participant.id, number)[0] >= 256 * _WRONG_SHARE
        response, score = (right if correct else wrong), kind.score_range[correct]
        return Trial(
            trial=number, event="end", response=response, answer=right, rt_s=1.0, score=score
        )

    return respond
