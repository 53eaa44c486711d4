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
    """The text that describes a task to a language model.

    The model gets the rules, then the scene, and then the question. caromlab adds instructions on
    the form of the answer. Name your prompt in `TaskAnalysis.prompt`.

    Attributes
    ----------
    version
        A name that is recorded in the results. Change it whenever you change any of the text.
    rules
        What happens in the task.
    question
        The question, or a mapping from each of the task's conditions to its question.
    describe
        A function that turns a state observation into words, for a model that sees no pictures.
    legend
        What the shapes and colours mean, for a model that sees pictures.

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
        """Return the question, followed by instructions on the form of the answer."""
        question = self.question if isinstance(self.question, str) else self.question[condition]
        form = _answer_form(response)
        return f"{question}\nYou may reason first. End with one line of this form, {form}"

    def introduce(self, sight: Sight) -> str:
        """Return the text that comes before the pictures."""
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
