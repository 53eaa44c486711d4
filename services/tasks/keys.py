"""The rule that turns key edges into responses, for the experiment and for exports alike."""

from collections.abc import Collection, Iterable

from caromlab.streaming.messages.task import KeyEdge

NO_RESPONSE = "none"


def response_of(held: Collection[str]) -> str:
    """The response while these actions' keys are down. Two at once count as none."""
    return next(iter(held)) if len(held) == 1 else NO_RESPONSE


def held_actions(edges: Iterable[KeyEdge], times_t: Iterable[float]) -> list[str]:
    """The response at each of some rising times. A key counts from the instant it goes down."""
    waiting = sorted((edge for edge in edges if edge.action), key=lambda edge: edge.t)[::-1]
    held: set[str] = set()
    responses = []
    for t in times_t:
        while waiting and waiting[-1].t <= t:
            edge = waiting.pop()
            (held.add if edge.down else held.discard)(edge.action)
        responses.append(response_of(held))
    return responses
