"""Ask a model through Inspect AI, which brings the providers, retries, cache and logs."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import inspect_ai
import PIL.Image
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    CachePolicy,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
    GenerateConfig,
)
from rich.text import Text

from caromlab.envs.arrays import Image
from caromlab.envs.errors import InputError

_CUT_OFF = ("max_tokens", "model_length", "content_filter")
_CAUSE_CHARACTERS = 400


def ask_model(
    model: str, messages: Sequence[Sequence[str | Image]], prompt: str, params: Any, seed: int
) -> list[tuple[str, bool]]:
    """Send all messages at once. Return each reply's text, and whether it is complete.

    A request that still fails after its retries raises `InputError`: a fault of the connection must
    not count against the model. `params` are those of `LanguageModel`.
    """
    samples = [Sample([_message(parts)], id=number) for number, parts in enumerate(messages, 1)]
    try:
        (log,) = inspect_ai.eval(
            inspect_ai.Task(samples, name=prompt, config=_config(params, seed)),
            model=model,
            model_base_url=params.base_url,
            log_dir=params.log_dir,
            display="none",
            ctl_server=False,
            log_realtime=False,
            fail_on_error=False,  # The other replies still reach the log and the cache.
        )
    except Exception as error:
        raise InputError(_one_line(Text.from_markup(str(error)).plain)) from None
    answered = sorted(log.samples or (), key=lambda sample: int(sample.id))
    errors = [each.message for each in (log.error, *(s.error for s in answered)) if each]
    if errors or len(answered) != len(samples):
        cause = _one_line(errors[0]) if errors else log.status
        raise InputError(f"a request failed: {cause}; the log is {log.location}")
    return [(s.output.completion, s.output.stop_reason not in _CUT_OFF) for s in answered]


def _config(params: Any, seed: int) -> GenerateConfig:
    return GenerateConfig(
        temperature=params.temperature,
        max_tokens=params.max_tokens,
        reasoning_effort=params.reasoning_effort,
        max_connections=params.batch_size,
        attempt_timeout=params.timeout_s,
        max_retries=params.retries,
        # Without the seed, every run of a scene would get the first run's reply.
        cache=params.cache and CachePolicy(scopes={"seed": str(seed)}),
    )


def _message(parts: Sequence[str | Image]) -> ChatMessageUser:
    """Text alone goes as a plain string, since some servers take nothing else."""
    if len(parts) == 1 and isinstance(parts[0], str):
        return ChatMessageUser(content=parts[0])
    return ChatMessageUser(content=[*map(_content, parts)])


def _content(part: str | Image) -> Content:
    if isinstance(part, str):
        return ContentText(text=part)
    PIL.Image.fromarray(part).save(file := io.BytesIO(), "PNG")
    return ContentImage(image="data:image/png;base64," + base64.b64encode(file.getvalue()).decode())


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_CAUSE_CHARACTERS]
