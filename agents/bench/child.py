"""The process inside a sandbox. It answers each request that arrives on stdin."""

import math
import os
import pickle
import queue
import random
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

import numpy as np

from caromlab.agents.agent import Agent
from caromlab.agents.bench.answers import Answers
from caromlab.agents.bench.description import describe, note_read
from caromlab.agents.bench.sandbox import ALIVE, Declaration, Fault, Played, Request
from caromlab.agents.loading.checked import (
    AgentError,
    InvalidAnswerError,
    Shown,
    WrongTaskError,
    default_decision,
)
from caromlab.agents.predict import ActsThrough, ask, seeded_alone
from caromlab.agents.registry import is_builtin
from caromlab.envs.errors import InputError
from caromlab.envs.task import Episode, get_task, task_of

_SIGN_OF_LIFE_S = 0.05
_CALLERS = ("caromlab.", "importlib", "pkgutil")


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
    sys.addaudithook(note_read)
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
) -> Played | Declaration | Fault:
    key = request.agent, request.task
    try:
        if key not in agents:
            random.seed(request.seed)  # Each process must load the same agent.
            np.random.seed(request.seed % 2**32)
            agents[key] = pickle.loads(request.maker)()
            send(ALIVE)
        if not request.shown:
            return describe(agents[key], request.task)
        with seeded_alone(request.seed, request.shown[0].observations[0]):
            return _play(agents[key], request, send)
    except WrongTaskError as error:
        return Fault("other task", str(error))
    except (Exception, SystemExit) as error:
        ours = isinstance(error, InputError)
        message = str(error) if ours else f"{type(error).__name__}: {error}"
        message = message.removeprefix(f"{request.agent}: ")
        kind = "bad answer" if isinstance(error, AgentError) else "crashed"
        trace = _traceback(error.__cause__ if ours else error)
        return Fault(kind if request.shown and key in agents else "did not load", message, trace)


def _play(agent: Agent, request: Request, send: Callable[[Any], None]) -> Played:
    """Make the calls, and tell the parent that decisions still come."""
    response, told_s = get_task(request.task).response, time.monotonic()
    decisions, simulations, complaints = [], [], []
    agent.reset(request.seed)
    if isinstance(agent, ActsThrough):
        return _play_through(agent, request.shown[0])
    for step in range(len(request.shown[0].steps)):
        moments = [each.at(slice(step, step + 1)) for each in request.shown]
        spent = _catch_up(agent, request.shown[0], step)
        for moment, answer in zip(moments, ask(agent, moments), strict=True):
            simulations.append(spent + getattr(agent, "simulations", math.nan) / len(moments))
            complaints.append(str(answer) if isinstance(answer, InvalidAnswerError) else "")
            if isinstance(answer, InvalidAnswerError):
                answer = default_decision(response, request.seed, moment.observations[0])
            decisions.append(answer)
        if time.monotonic() - told_s > _SIGN_OF_LIFE_S:
            told_s = time.monotonic()
            send(ALIVE)
    answers = Answers.of(decisions, simulations, [*map(bool, complaints)])
    return Played(answers, next(filter(None, complaints), ""))


def _play_through(agent: ActsThrough, shown: Shown) -> Played:
    """Play a whole episode in one call. As in `_catch_up`, it includes the skipped steps."""
    observations = shown.observations
    if len(observations) <= shown.steps[-1]:
        observations = _episode(shown).observations[: shown.steps[-1] + 1]
    decisions, simulations = agent.act_through(observations)
    spent = np.bincount(shown.steps.searchsorted(np.arange(len(decisions))), simulations)
    return Played(Answers.of([decisions[step] for step in shown.steps], spent))


def _catch_up(agent: Agent, shown: Shown, place: int) -> float:
    """Show a built-in model the steps that a short suite skips, and count its simulations.

    Such a model tracks the ball from step to step, and would otherwise be another model.
    """
    skipped = range(shown.steps[place - 1] + 1 if place else 0, shown.steps[place])
    spec = getattr(agent, "agent_spec", None)
    if not (skipped and shown.scene and spec and is_builtin(spec.name)):
        return 0.0
    spent, episode = 0.0, _episode(shown)
    for step in skipped:
        agent.act(episode.observations[step])
        spent += getattr(agent, "simulations", math.nan)
    return spent


def _episode(shown: Shown) -> Episode:
    return task_of(shown.scene).episode(shown.scene, shown.condition)


def _traceback(error: BaseException | None) -> str:
    """From the agent's own code onward, if the error passed through any."""
    if error is None:
        return ""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_CALLERS):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames or error.__traceback__))
