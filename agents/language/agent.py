"""The agents `inspect:MODEL` and `inspect-vision:MODEL`. Importing this does not load Inspect."""

import importlib.util
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from caromlab.agents.agent import Cue, Decision
from caromlab.agents.language.prompt import get_prompt
from caromlab.agents.language.replies import read_reply
from caromlab.agents.loading.checked import InvalidAnswerError
from caromlab.agents.loading.names import LANGUAGE_MODELS
from caromlab.envs.arrays import Image
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.envs.vision import Sight

_Positive = Annotated[int, msgspec.Meta(ge=1)]


class LanguageModel:
    """Puts each decision to a model as a conversation of its own, so the model has no memory."""

    class Params(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
        """None leaves a value to the provider, or to the task."""

        base_url: str | None = None
        temperature: Annotated[float, msgspec.Meta(ge=0)] | None = None
        max_tokens: _Positive | None = None
        reasoning_effort: str | None = None
        batch_size: _Positive = 16
        timeout_s: _Positive = 120
        retries: Annotated[int, msgspec.Meta(ge=0)] = 4
        cache: bool = False
        log_dir: str | None = None
        size: int | None = None
        history: int | None = None
        interval_s: float | None = None

    def __init__(self, name: str, task: str, params: Params) -> None:
        if not importlib.util.find_spec("inspect_ai"):
            raise InputError('language models need Inspect AI: pip install ".[inspect]"')
        prefix, _, self._model = name.partition(":")
        if not all(self._model.partition("/")):
            raise InputError(f"name a provider and a model, as in {prefix}:openai/gpt-4o")
        self._task, self._prompt, self._params = get_task(task), get_prompt(task), params
        self._sight = Sight.of(self._task, params.size, params.history, params.interval_s)
        self.size, self.history, self.interval_s = self._sight
        self.obs_type, self.batch_size = LANGUAGE_MODELS[prefix], params.batch_size
        self.version = f"{self._model}, prompt {self._prompt.version}"
        self._seed = 0
        self._cues: Sequence[Cue] = ()

    def reset(self, seed: int) -> None:
        self._seed = seed

    def instruct(self, cues: Sequence[Cue]) -> None:
        self._cues = cues

    def act_batch(self, observations: Any) -> list[Decision | InvalidAnswerError]:
        from caromlab.agents.language.inspect_eval import ask_model

        cues, self._cues = self._cues, ()
        if self._task.questions and not cues:
            raise InputError("a language model is told the question only by bench and predict")
        conditions = [cue.condition for cue in cues] or [""] * len(observations)
        messages = [*map(self.message, observations, conditions)]
        replies = ask_model(self._model, messages, self._prompt.version, self._params, self._seed)
        return [read_reply(text, self._task.response, complete) for text, complete in replies]

    def message(self, observation: Any, condition: str = "") -> list[str | Image]:
        """The texts and frames that the model is given for one decision, in order."""
        prompt, default = self._prompt, next(iter(self._task.conditions), "")
        question = prompt.ask(condition or default, self._task.response)
        if self.obs_type == "vision":
            return [f"{prompt.rules}\n\n{prompt.introduce(self._sight)}", *observation, question]
        return [f"{prompt.rules}\n\n{prompt.describe(observation)}\n\n{question}"]
