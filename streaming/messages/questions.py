"""What a participant answers to a study's questions."""

import math
from typing import Literal

from caromlab.streaming.messages.base import Message


class Answer(Message, kw_only=True):
    """The answer to one question. If a question is asked again, the last answer counts."""

    topic = "study_answer"

    name: str
    """The question's name, which is its column in the exported tables."""
    value: str | float | None
    """The chosen option, the rating, the number or the typed text. It is nil if an optional
    question was skipped."""
    response: Literal["choice", "rating", "number", "text"]
    """The kind of question."""
    text: str = ""
    """The question as it was shown."""
    trial: int = 0
    """The trial that the question follows, or 0 if it is not about a trial."""
    block: str = ""
    """The question's block. It is empty before and after the blocks."""
    correct: bool | None = None
    """For a comprehension check, whether the answer is right."""
    attempt: int = 1
    """Rises each time that the question is repeated after a wrong answer."""
    rt_s: float = math.nan
    """The time from the question's appearance to the answer."""
