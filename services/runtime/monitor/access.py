"""Who may look at a session, and who may steer it.

A token is the first part of the page's path. So every request carries it, and no cookie is
needed, which the browser would also hand to any other server on the same host.
"""

import hashlib
import hmac
import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from caromlab.services.rig.settings import MonitorSettings


@dataclass
class Access:
    """The tokens of one run, and the rules for what each token allows."""

    settings: MonitorSettings
    controls: bool
    """Whether the session has an experiment that the page may control."""
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    viewer_token: str = field(init=False, repr=False)
    """The token for a second display.

    It can view everything, but cannot control the session or reveal the other token. On a fixed
    port it stays the same between sessions, so that the display can stay open.
    """

    def __post_init__(self) -> None:
        port = self.settings.port
        if self.settings.is_local:
            self.viewer_token = ""
        else:
            secret = f"{_lasting_secret()}:{port}" if port else self.token
            self.viewer_token = hashlib.sha256(secret.encode()).hexdigest()[:32]

    def url(self, port: int) -> str:
        """The link to hand to the operator."""
        listen = self.settings.listen
        host = socket.gethostname() if ipaddress.ip_address(listen).is_unspecified else listen
        token = self.token if self.controls else self.viewer_token
        return f"http://{host}:{port}{page_path(token)}"

    def may_control(self, token: str) -> bool:
        return self.controls and _same(token, self.token)

    def may_view(self, token: str) -> bool:
        return self.settings.is_local or self.may_control(token) or _same(token, self.viewer_token)

    def is_own_host(self, host: str) -> bool:
        """Whether a request's Host header names this machine.

        Any other name belongs to a web site that points its name at this address, which is DNS
        rebinding.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name.replace(".", "").isdecimal():
                return ipaddress.ip_address(name).is_loopback or not self.settings.is_local
        except ValueError:
            return False
        machine = socket.gethostname().lower()
        own = () if self.settings.is_local else (machine, f"{machine}.local")
        return name in ("localhost", *own)


def page_path(token: str) -> str:
    return f"/{token}/" if token else "/"


def _lasting_secret() -> str:
    file = Path.home() / ".caromlab" / "viewer-secret"
    file.parent.mkdir(exist_ok=True)
    file.touch(mode=0o600)
    if not file.stat().st_size:
        file.write_text(secrets.token_hex(16), encoding="ascii")
    return file.read_bytes().hex()


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(), token.encode())
