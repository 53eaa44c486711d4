"""An agent in another process, in any language, that answers over ZeroMQ.

The agent binds a REP socket, and each request and reply is one msgpack map.
`docs/reference/agents.md` is the protocol's reference.
"""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
import zmq
from numpy.typing import NDArray

from caromlab.agents.agent import Decision
from caromlab.agents.loading.checked import AgentError, InvalidAnswerError
from caromlab.envs.errors import InputError

PROTOCOL_VERSION = 1
MAX_REPLY_BYTES = 2**20


class Reply(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The reply to `reset`. Any reply may report an error in place of its other fields."""

    error: str = ""


class Hello(Reply, frozen=True):
    """The reply to `hello`."""

    env_id: str | None = None
    obs_type: str = "state"
    size: int | None = None
    history: int | None = None
    interval_s: float | None = None
    tuned_on: tuple[str, ...] = ()
    version: str = ""


class Acted(Reply, frozen=True):
    """The reply to `act`: an action, a belief, or both."""

    action: int | float | list[float] | None = None
    belief: list[float] | None = None
    log_effort: float | None = None
    simulations: float | None = None


R = TypeVar("R", bound=Reply)


class RemoteAgent:
    """The client of a remote agent. It passes on every setting except `timeout_s`."""

    def __init__(self, address: str, env_id: str, settings: Mapping[str, Any]) -> None:
        self._address = address
        self._settings = dict(settings)
        self._timeout_s = _timeout_s(self._settings.pop("timeout_s", 5.0))
        self._socket = self._connect()
        self.simulations = math.nan
        try:
            hello = self._ask(Hello, "hello", version=PROTOCOL_VERSION, settings=self._settings)
        except AgentError:
            self.close()
            raise
        vars(self).update(msgspec.structs.asdict(hello))  # It declares what any agent may.
        self.env_id = hello.env_id or env_id

    def reset(self, seed: int) -> None:
        self._ask(Reply, "reset", env_id=self.env_id, seed=seed)

    def act(self, observation: NDArray[Any]) -> Any:
        values = observation.tobytes() if observation.dtype == np.uint8 else observation.tolist()
        self.simulations = math.nan
        answer = self._ask(Acted, "act", observation=values, shape=observation.shape)
        if answer.action is None and answer.belief is None:
            raise InvalidAnswerError(
                f"{self._address}: the reply to act has neither action nor belief"
            )
        self.simulations = math.nan if answer.simulations is None else answer.simulations
        effort = math.nan if answer.log_effort is None else answer.log_effort
        return Decision(answer.action, answer.belief, effort)  # type: ignore[arg-type]

    def close(self) -> None:
        self._socket.close()

    def _connect(self) -> "zmq.Socket[bytes]":
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        socket.linger, socket.maxmsgsize = 0, MAX_REPLY_BYTES
        socket.sndtimeo = socket.rcvtimeo = math.ceil(self._timeout_s * 1000)
        try:
            socket.connect(self._address)
        except zmq.ZMQError:
            socket.close()
            raise InputError(f"{self._address}: an agent's address is tcp://HOST:PORT") from None
        return socket

    def _ask(self, kind: type[R], request: str, **fields: Any) -> R:
        try:
            self._socket.send(msgspec.msgpack.encode({"type": request, **fields}))
            reply = msgspec.msgpack.decode(self._socket.recv_multipart()[0], type=kind)
        except zmq.Again:
            # A new socket cannot take the late reply for the next one. It also restores the link,
            # which ZeroMQ ends for good after a reply that is too large.
            self.close()
            self._socket = self._connect()
            raise AgentError(
                f"{self._address}: no reply to {request} within {self._timeout_s:g} s, or one over "
                f"{MAX_REPLY_BYTES >> 20} MiB; start the agent, or raise its setting timeout_s"
            ) from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            wrong = InvalidAnswerError if kind is Acted else AgentError
            raise wrong(f"{self._address}: a bad reply to {request}: {error}") from None
        if reply.error:
            raise AgentError(f"{self._address}: {reply.error:.500}")
        return reply


def _timeout_s(value: Any) -> float:
    try:
        if 0 < float(value) <= 86_400:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"timeout_s is a number of seconds above 0, up to a day, not {value!r}")
