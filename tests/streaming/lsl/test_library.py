"""The check of the configuration. Nothing here calls liblsl."""

import os

import pytest

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.lsl.library import LOOPBACK_CONFIG, configure, is_confined, load_pylsl

LOOPBACK = LOOPBACK_CONFIG.read_text()


def test_lsl_stays_on_this_machine_unless_the_network_is_asked_for(monkeypatch):
    monkeypatch.delenv("LSLAPICFG", raising=False)
    assert configure(network=True) is None
    assert is_confined(configure(network=False))
    assert os.environ["LSLAPICFG"] == str(LOOPBACK_CONFIG)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("= machine", "= site", "reach the network"),
        ("ResolveScope", "resolvescope", "reach the network"),
        ("KnownPeers = {", "KnownPeers = {labpc, ", "reach the network"),
        ("= machine", "= Machine", "does not know"),
        ("[log]", "log", "no usable configuration"),
        ("[log]", "# a comment\n[log]", "no usable configuration"),
        ("level = -2", "level = -2\nlevel = 0", "no usable configuration"),
        ("level = -2", "level =", "needs a value"),
        ("[ports]", "\ufeff[ports]", "no usable configuration"),
    ],
)
def test_a_file_that_would_fail_open_is_refused(old, new, cause, tmp_path, monkeypatch):
    (tmp_path / "lsl.cfg").write_text(LOOPBACK.replace(old, new), encoding="utf-8")
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl.cfg"))
    with pytest.raises(StreamingError, match=f"lsl.cfg.*{cause}"):
        configure(network=False)


def test_a_missing_file_is_refused_even_if_the_network_is_allowed(tmp_path, monkeypatch):
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "none.cfg"))
    with pytest.raises(StreamingError, match="no usable configuration"):
        configure(network=True)


def test_liblsl_is_handed_the_text_that_was_checked(monkeypatch):
    given = []
    monkeypatch.setenv("LSLAPICFG", str(LOOPBACK_CONFIG))
    monkeypatch.setattr("pylsl.set_config_content", given.append)
    load_pylsl(network=False)
    assert given == [LOOPBACK]
