"""How a task is put to a language model."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from caromlab.agents.data.analysis import get_analysis
from caromlab.envs.arrays import Observation
from caromlab.envs.errors import InputError
from caromlab.envs.plugins import import_target
from caromlab.envs.responses.base import ResponseType
from caromlab.envs.vision import Sight


class Prompt(NamedTuple):
    """The words of one task. A model gets the rules, then the scene, then the question.

    A task offers its prompt by naming it in `TaskAnalysis.prompt`. The request for an answer in a
    form that can be read is added from the task's response type.

    Parameters
    ----------
    version
        It is written in the results. Change it whenever any of the words change.
    rules
        What happens in the task.
    question
        What is asked; or a mapping from each of the task's conditions to that.
    describe
        Turns a state observation into words, for the state board.
    legend
        What the shapes and colours in the frames are, for the vision board.

    Examples
    --------
    >>> slope = lambda observation: f"The slope is {observation[0]:.2f}."
    >>> cl.Prompt("ramp-v1", "A block lies on a ramp.", "Will it slide?", slope).version
    'ramp-v1'
    """

    version: str
    rules: str
    question: str | Mapping[str, str]
    describe: Callable[[Observation], str]
    legend: str = ""

    def ask(self, condition: str, response: ResponseType) -> str:
        """The question, and the form of its answer."""
        question = self.question if isinstance(self.question, str) else self.question[condition]
        form = _answer_form(response)
        return f"{question}\nYou may reason first. End with one line of this form, {form}"

    def introduce(self, sight: Sight) -> str:
        """What stands before the frames."""
        if sight.history == 1:
            return f"{self.legend}\nHere is the picture."
        spacing = f"{sight.interval_s:g} s apart" if sight.interval_s else "evenly spaced in time"
        return f"{self.legend}\nHere are {sight.history} frames, {spacing}, with the oldest first."


def get_prompt(task: str) -> Prompt:
    if not (target := get_analysis(task).prompt):
        raise InputError(f"the task {task} has no prompt for language models")
    prompt: Prompt = import_target(target)
    return prompt


def _answer_form(response: ResponseType) -> str:
    if "options" in response.describe():
        pairs = ", ".join(f'"{name}": <probability>' for name in response.outcomes)
        return f"with probabilities that sum to 1:\nANSWER: {{{pairs}}}"
    return "in plain numbers:\nANSWER: " + ", ".join(f"<{name}>" for name in response.mean_names)
