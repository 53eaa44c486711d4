"""Load liblsl, but only after checking its configuration.

If its configuration file is missing or has a mistake, liblsl only logs a line, and then announces
its streams to the whole site.
"""

import configparser
import contextlib
import ipaddress
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from caromlab.streaming.errors import StreamingError

LOOPBACK_CONFIG = Path(__file__).with_name("loopback.cfg")

_SCOPES = ("machine", "link", "site", "organization", "global")
_IPV6 = ("disable", "disabled", "allow", "allowed", "force", "forced")


def load_pylsl(network: bool) -> Any:
    """Import pylsl, confined to this machine unless `network`. liblsl reads its file only once."""
    path = configure(network)
    try:
        import pylsl
    except RuntimeError:
        raise StreamingError(
            "pylsl has no liblsl for this system; install liblsl and name it in PYLSL_LIB"
        ) from None
    if path:  # On Windows, liblsl cannot open a path with letters outside the system's code page.
        with contextlib.suppress(NotImplementedError):  # Before liblsl 1.17.7.
            pylsl.set_config_content(path.read_text(encoding="utf-8"))
    return pylsl


def clock_offset_s(pylsl: Any, clock: Callable[[], float]) -> float:
    """What to add to LSL's time to get the clock's. The two need not tick alike on every system."""
    readings = [(clock(), pylsl.local_clock(), clock()) for _ in range(2)]
    before_s, lsl_s, after_s = min(readings, key=lambda reading: reading[2] - reading[0])
    return float((before_s + after_s) / 2 - lsl_s)


def configure(network: bool) -> Path | None:
    """Check the file that LSLAPICFG names, or name our own. None leaves liblsl to its defaults."""
    if not os.environ.get("LSLAPICFG"):
        if network:
            return None
        os.environ["LSLAPICFG"] = str(LOOPBACK_CONFIG)
    path = Path(os.environ["LSLAPICFG"])
    if not (is_confined(path) or network):
        raise StreamingError(
            f"{path}: LSLAPICFG lets LSL reach the network; unset it, or set `network = true`"
            " under [lsl]"
        )
    return path


def is_confined(path: Path) -> bool:
    """Whether a configuration file keeps LSL on this machine. Raises if liblsl would reject it."""
    options = _read(path)
    scope = options.get("multicast.ResolveScope", "site")
    if scope not in _SCOPES or options.get("ports.IPv6", "allow") not in _IPV6:
        raise StreamingError(f"{path}: liblsl does not know that ResolveScope or IPv6 setting")
    keys = ("multicast.MachineAddresses", "multicast.AddressesOverride", "lab.KnownPeers")
    peers = ",".join(options.get(key, "").strip("{}") for key in keys).replace(",", " ").split()
    listens = options.get("multicast.ListenAddress", "0.0.0.0")
    return scope == "machine" and keys[0] in options and all(map(_is_loopback, [listens, *peers]))


def _read(path: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(
        delimiters=("=",), comment_prefixes=(";",), interpolation=None
    )
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, configparser.Error) as error:
        cause = str(error).partition("\n")[0]
        raise StreamingError(f"{path}: LSLAPICFG names no usable configuration: {cause}") from None
    options = {f"{name}.{key}": text for name in parser for key, text in parser[name].items()}
    for key, text in options.items():
        if not text or "\n" in text:
            raise StreamingError(f"{path}: {key} needs a value on one line, with no line indented")
    return options


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
