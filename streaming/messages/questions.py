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
    """The option that was chosen, the rating, the number, or the text that was typed. None if an
    optional question was left unanswered."""
    response: Literal["choice", "rating", "number", "text"]
    """The kind of question."""
    text: str = ""
    """The question as it was shown."""
    trial: int = 0
    """The trial that it follows, as in `scene`; 0 if it is not about a trial."""
    block: str = ""
    """The block that it belongs to; empty if it is asked before or after all blocks."""
    correct: bool | None = None
    """For a comprehension check, whether the answer is right."""
    attempt: int = 1
    """Rises each time that a wrong answer makes the question come again."""
    rt_s: float = math.nan
    """From the question's appearance to the answer."""
