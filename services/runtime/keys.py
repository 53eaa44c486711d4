"""The rule that turns key edges into responses, for the experiment and for exports alike."""

from collections.abc import Collection, Iterable

from caromlab.streaming.messages.task import KeyEdge

NO_RESPONSE = "none"


class DownKeys:
    """The keys that are down. Each source has its own, but a forced release is for them all."""

    def __init__(self) -> None:
        self._presses: dict[tuple[str, str], KeyEdge] = {}

    @property
    def presses(self) -> list[KeyEdge]:
        """The edge by which each went down."""
        return list(self._presses.values())

    @property
    def actions(self) -> set[str]:
        return {edge.action for edge in self._presses.values() if edge.action}

    def take(self, edge: KeyEdge) -> None:
        name = edge.action or edge.key
        if edge.down:
            self._presses[edge.source, name] = edge
        elif edge.forced:
            self._presses = {key: press for key, press in self._presses.items() if key[1] != name}
        else:
            self._presses.pop((edge.source, name), None)


def response_of(held: Collection[str]) -> str:
    """The response while these actions' keys are down. Two at once count as none."""
    return next(iter(held)) if len(held) == 1 else NO_RESPONSE


def held_actions(edges: Iterable[KeyEdge], times_t: Iterable[float]) -> list[str]:
    """The response at each of some rising times. A key counts from the instant it goes down."""
    waiting = sorted(edges, key=lambda edge: edge.t)[::-1]
    down, responses = DownKeys(), []
    for t in times_t:
        while waiting and waiting[-1].t <= t:
            down.take(waiting.pop())
        responses.append(response_of(down.actions))
    return responses
