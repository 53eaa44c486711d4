"""The far end of a sandbox: play each episode that arrives on stdin."""

import math
import os
import pickle
import queue
import random
import signal
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import numpy as np

from caromlab.agents.agent import Agent, CountsSimulations, Decision
from caromlab.agents.bench.sandbox import ALIVE, Fault, Played, Request
from caromlab.agents.loading.checked import AgentError, WrongTaskError
from caromlab.agents.predict import play_alone
from caromlab.envs.arrays import Observation
from caromlab.envs.errors import InputError
from caromlab.envs.task import Episode

_SIGN_OF_LIFE_S = 0.05
_CALLERS = ("caromlab.", "importlib", "pkgutil")


class _Metered:
    """Counts an agent's simulations, and tells the parent that decisions still come."""

    def __init__(self, agent: Agent, send: Callable[[Any], None]) -> None:
        self._agent, self._send = agent, send
        self._told_s = time.monotonic()
        self.simulations = 0.0

    def reset(self, seed: int) -> None:
        self._agent.reset(seed)

    def act(self, observation: Observation) -> Decision:
        decision = self._agent.act(observation)
        agent = self._agent
        self.simulations += agent.simulations if isinstance(agent, CountsSimulations) else math.nan
        if time.monotonic() - self._told_s > _SIGN_OF_LIFE_S:
            self._told_s = time.monotonic()
            self._send(ALIVE)
        return decision


def main() -> None:
    """Serve requests until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The pipes move to new descriptors, so that an agent may print without corrupting them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(incoming, requests), daemon=True).start()

    def send(reply: Any) -> None:
        pickle.dump(reply, outgoing)
        outgoing.flush()

    agents: dict[tuple[str, str], Agent] = {}
    makers: dict[tuple[str, str], bytes] = {}
    send(ALIVE)
    while True:
        request = requests.get()
        maker = makers.setdefault((request.agent, request.task), request.maker)
        send(_serve(request._replace(maker=maker), agents, send))


def _receive(incoming: IO[bytes], requests: "queue.SimpleQueue[Request]") -> None:
    try:
        with suppress(EOFError):
            while True:
                requests.put(pickle.load(incoming))
    except Exception:
        traceback.print_exc()
    os._exit(1)  # From this thread, since the agent may be stuck.


def _serve(
    request: Request, agents: dict[tuple[str, str], Agent], send: Callable[[Any], None]
) -> Played | Fault:
    key = request.agent, request.task
    try:
        if key not in agents:
            random.seed(request.seed)  # Each process must load the same agent.
            np.random.seed(request.seed % 2**32)
            agents[key] = pickle.loads(request.maker)()
            send(ALIVE)
        agent = _Metered(agents[key], send)
        episode = Episode(request.observations, request.time_s, answer=-1)
        return Played(play_alone(agent, episode, request.seed), agent.simulations)
    except WrongTaskError as error:
        return Fault("other task", str(error))
    except (Exception, SystemExit) as error:
        ours = isinstance(error, InputError)
        message = str(error) if ours else f"{type(error).__name__}: {error}"
        message = message.removeprefix(f"{request.agent}: ")
        kind = "bad answer" if isinstance(error, AgentError) else "crashed"
        trace = _traceback(error.__cause__ if ours else error)
        return Fault(kind if key in agents else "did not load", message, trace)


def _traceback(error: BaseException | None) -> str:
    """From the agent's own code onward, if the error passed through any."""
    if error is None:
        return ""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_CALLERS):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames or error.__traceback__))
