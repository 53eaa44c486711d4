"""The study that a study file describes: blocks of trials, with screens around them."""

import itertools
import statistics
from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from caromlab.envs.errors import InputError
from caromlab.envs.labels import Labels
from caromlab.envs.task import get_task
from caromlab.services.rig.procedure import get_procedure
from caromlab.services.rig.questions import Question
from caromlab.services.rig.settings import MAX_TRIALS, Rig
from caromlab.services.rig.study.base import History, Participant, Study
from caromlab.services.rig.study.informative import MAX_SCENES, InformativeOrder, trial_cues
from caromlab.services.rig.study.orders import interleaved, latin_order, latin_rows, shuffled
from caromlab.services.rig.study.settings import (
    NO_HOOK,
    Criterion,
    GroupSettings,
    ScreenSettings,
    StudySettings,
    inherit,
)
from caromlab.services.rig.study.steps import (
    CATCH,
    Ask,
    Break,
    Dismissal,
    Instructions,
    PastTrial,
    PlannedTrial,
    Step,
    TextPage,
)
from caromlab.services.rig.study.stimuli import Block, Ranking, Stimuli, make_block
from caromlab.services.rig.words import Words

CONSENT = "consent"
"""The name of the question that the key `consent` makes."""


class BlockStudy(Study):
    """A study made of blocks, from a study file, a rig's own procedure or a paper's.

    All scenes are read when the study is made.
    """

    adapts = False
    max_steps = 20 * MAX_TRIALS

    def __init__(
        self,
        settings: StudySettings,
        source: str = "",
        text: str = "",
        ranking: Ranking | None = None,
    ) -> None:
        self.settings, self.name, self.source, self._text = settings, settings.name, source, text
        self.task, self.seed, self.words = settings.task, settings.seed, settings.words
        self.groups = [group.name for group in settings.groups]
        stimuli = Stimuli(settings)
        self._blocks = {
            group.name: [
                make_block(inherit(block, inherit(group, settings)), stimuli, ranking)
                for block in settings.blocks
                if not block.groups or group.name in block.groups
            ]
            for group in settings.groups or [GroupSettings(name="")]
        }
        for blocks in self._blocks.values():
            if (count := sum(b.length for b in blocks if not b.settings.practice)) > MAX_TRIALS:
                raise InputError(f"the blocks have {count} trials, and the limit is {MAX_TRIALS}")
        self.plain_labels = self._plain_labels()

    def steps(self, history: History) -> Iterator[Step]:
        return _Session(self.settings, self._order(history.participant), history).steps()

    def orders(self, group: str) -> int:
        moving = sum(block.settings.moves for block in self._blocks[group])
        return latin_rows(moving) if self.settings.block_order == "latin-square" else 1

    def labels(self, participant: Participant) -> Labels:
        labels = super().labels(participant)
        if self.settings.block_order in ("shuffled", "latin-square"):
            names = (b.settings.name for b in self._order(participant) if b.settings.moves)
            labels["block_order"] = " > ".join(names)
        return labels

    def possible_trials(self) -> Iterator[PlannedTrial]:
        for block in itertools.chain(*self._blocks.values()):
            yield from block.pool + block.catch

    def warm_up(self, rig: Rig) -> None:
        blocks = list(itertools.chain(*self._blocks.values()))
        if any(block.settings.adaptive for block in blocks):  # The rule learns from every block.
            for trial in (trial for block in blocks for trial in block.pool[:MAX_SCENES]):
                trial_cues(trial, self.task, rig.protocol.condition)

    def stored(self) -> dict[str, Any]:
        settings = msgspec.json.decode(msgspec.json.encode(self.settings))
        return {"name": self.name, "source": self.source, "text": self._text, "settings": settings}

    def _order(self, person: Participant) -> list[Block]:
        blocks = self._blocks[person.group]
        moving = [block for block in blocks if block.settings.moves]
        if self.settings.block_order == "shuffled":
            moving = shuffled(moving, self.seed, person.salt, person.session, "blocks")
        elif self.settings.block_order == "latin-square":
            moving = latin_order(moving, person.order - 1)
        return [moving.pop(0) if block.settings.moves else block for block in blocks]

    def _plain_labels(self) -> Labels:
        """Return defaults for the labels that only some trials have.

        Then a table by hook, for example, has a row for the trials without a hook.
        """
        trials = list(self.possible_trials())
        used = {
            "hook": any(trial.hook for trial in trials),
            CATCH: any(CATCH in trial.labels for trial in trials),
            "feedback": any(trial.feedback is not None for trial in trials),
        }
        feedback = get_procedure(self.task).shows_feedback
        plain: Labels = {"hook": NO_HOOK, CATCH: False, "feedback": feedback}
        return {name: value for name, value in plain.items() if used[name]}


Steps = Generator[Step, None, None]


class _Session:
    """The steps of one person's session. The caller stops taking steps after a `Dismissal`."""

    def __init__(self, study: StudySettings, blocks: Sequence[Block], history: History) -> None:
        self._study, self._blocks, self._history = study, blocks, history
        self._protocol = history.rig.protocol
        self._words = Words(study.task, history.rig.words, advance=history.rig.keys.advance)
        person = history.participant
        self._salt = f"{person.salt}\n{person.session}" if person.session else person.salt
        # A question is explained before the trials that ask it, and not ahead of another's.
        self._asks = bool(get_task(study.task).questions)
        self._first = blocks[0].settings.condition if self._asks else study.condition
        self._explained = self._first or self._protocol.condition
        self._since_break, self._break_due = 0, False
        self._labels: Labels = {}

    def steps(self) -> Steps:
        study = self._study
        if study.consent:
            agree, decline = self._words("consent_agree"), self._words("consent_decline")
            options = agree, decline
            yield Question(
                CONSENT, study.consent, "choice", options, correct=agree, if_wrong="stop"
            )
        yield from self._opening(study, "", Instructions(study.pages, study.examples, self._first))
        was_practice = False
        for blocks in self._runs():
            is_practice = blocks[0].settings.practice
            if was_practice and not is_practice:
                yield TextPage(self._words("practice_over"))
            yield from self._run(blocks)
            was_practice = is_practice
        yield from study.closing

    def _runs(self) -> Iterator[list[Block]]:
        """Yield the blocks in order. Neighbouring blocks that are interleaved come in one list."""
        mixes = self._study.block_order == "interleaved"
        for mixed, blocks in itertools.groupby(self._blocks, lambda b: mixes and b.settings.moves):
            run = list(blocks)
            yield from [run] if mixed else [[block] for block in run]

    def _run(self, blocks: list[Block]) -> Steps:
        settings = {block.settings.name: block.settings for block in blocks}
        yield from self._rest(blocks[0].settings)  # Before the instructions, and not after them.
        for name, block in settings.items():
            yield from self._opening(block, name, self._instructions(block))
        lists = [block.trials(self._study.seed, self._salt) for block in blocks]
        trials = interleaved(lists, self._study.seed, self._salt, "interleave")
        if criterion := blocks[0].settings.criterion:
            yield from self._practise(trials, criterion)
        else:
            pools = {block.settings.name: block.pool for block in blocks if block.settings.adaptive}
            for listed in trials:
                yield from self._rest(settings[listed.block])
                trial = self._adapted(listed, pools.get(listed.block))
                yield replace(trial, labels=trial.labels | self._labels) if self._labels else trial
                self._since_break += not trial.practice
        for name, block in settings.items():
            yield from (Ask(question, name) for question in block.closing)
            self._break_due |= block.break_after

    def _adapted(self, trial: PlannedTrial, pool: Sequence[PlannedTrial] | None) -> PlannedTrial:
        """In an adaptive block, choose the trial to show now. Catch trials keep their places."""
        if not pool or self._history.is_stand_in or trial.is_catch:
            return trial
        return self._informative.choose(pool)

    @cached_property
    def _informative(self) -> InformativeOrder:
        return InformativeOrder(self._study.task, self._history)

    def _rest(self, block: ScreenSettings) -> Steps:
        every = self._protocol.break_every if block.break_every is None else block.break_every
        if self._break_due or 0 < every <= self._since_break:
            self._since_break, self._break_due = 0, False
            yield Break()

    def _instructions(self, block: ScreenSettings) -> Instructions:
        """Return a block's instructions.

        A block without pages gets the task's pages for its condition, unless the person has already
        read them.
        """
        own_words = self._study.pages is not None or self._protocol.instructions is not None
        pages = () if block.pages is None and own_words else block.pages
        explained = self._explained
        self._explained = block.condition or self._protocol.condition if self._asks else explained
        return Instructions(pages, block.examples or 0, block.condition, explained)

    def _opening(self, part: ScreenSettings, block: str, instructions: Instructions) -> Steps:
        yield from (Ask(question, block) for question in part.questions)
        for attempt in itertools.count(1):
            yield instructions
            yield from (Ask(replace(check, if_wrong="go-on"), block) for check in part.checks)
            answers = self._history.answers
            if not (failed := [c.name for c in part.checks if not c.is_correct(answers[c.name])]):
                return
            if attempt == part.check_attempts:
                yield Dismissal(f"the check {failed[0]!r} was still wrong at attempt {attempt}")
            yield TextPage(self._words("check_failed"))
            if block and not part.pages:  # Its checks are about the study's instructions, then.
                instructions = Instructions(self._study.pages, 0, part.condition)

    def _practise(self, trials: list[PlannedTrial], criterion: Criterion) -> Steps:
        for count, trial in enumerate(trials, 1):
            yield trial
            if met := count >= criterion.of and _meets(self._history.trials, criterion):
                break
        if criterion.on_failure == "go-on":
            self._labels["criterion_met"] = met and bool(self._labels.get("criterion_met", True))
        elif not met:
            yield Dismissal(f"the criterion of {trial.block!r} was not met by trial {count}")


def _meets(results: list[PastTrial], criterion: Criterion) -> bool:
    last = results[-criterion.of :]
    mean_score = statistics.fmean(result.score for result in last)
    high_enough = criterion.score is None or mean_score >= criterion.score
    return high_enough and sum(result.correct for result in last) >= (criterion.correct or 0)
