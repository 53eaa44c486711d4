"""Stand in for Python: have the server run a command line, pass signals on, and end as it ends.

This starts for every process, so it imports as little as it can, and not even pathlib.
"""

# ruff: noqa: PTH109, PTH110, PTH115, PTH123, PTH208

import marshal
import os
import signal
import socket
import sys

PASSED_ON = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
READ_AT_START = "LANG", "LC_", "NUMBA_", "OMP_", "OPENBLAS_", "POLARS_", "PYTHON", "TZ"
FOLLOWED = "PYTHONPATH", "PYTHONUNBUFFERED"


def settings():
    """What a fork cannot take over: the user, the namespaces, and the variables read at start."""
    spaces = [os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "net", "pid", "user")]
    names = [name for name in os.environ if name.startswith(READ_AT_START) and name not in FOLLOWED]
    variables = sorted((name, os.environ[name]) for name in names if os.environ[name])
    return repr([os.geteuid(), spaces, variables])


def parse(words):
    """The options, the program and its arguments, or None if a fork would not do the same."""
    options = []
    while words and words[0] in ("-P", "-u"):
        options, words = [*options, words[0]], words[1:]
    known = words and (words[0] in ("-c", "-m") or words[0].endswith(".py"))
    return (options, *words) if known and "sys.modules" not in "".join(words) else None


def ask(link, command):
    """Hand over all that this process has inherited, and give the id of the fork."""
    files = [number for number in map(int, os.listdir("/proc/self/fd")) if _is_inherited(number)]
    ignored = signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    request = command, files, os.getcwd(), dict(os.environ), ignored
    socket.send_fds(link, [marshal.dumps(request)], files)
    for file in files:
        os.close(file)
    return int(link.recv(32))


def _is_inherited(file):
    return os.path.exists(f"/proc/self/fd/{file}") and os.get_inheritable(file)


def follow(link, pid):
    for number in PASSED_ON:
        signal.signal(number, lambda number, frame: os.kill(pid, number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, PASSED_ON)
    if not (ending := link.recv(32)):  # The server is gone.
        os.kill(pid, signal.SIGKILL)
    if (code := int(ending)) < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code)


def main(python, address, server_settings, *words):
    if not (command := parse(words)) or settings() != server_settings:
        os.execv(python, [python, *words])
    signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_ON)
    link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    link.connect(address)
    pid = ask(link, command)
    with open("/proc/self/comm", "w") as name:
        name.write(f"for {pid}")
    follow(link, pid)


if __name__ == "__main__":
    main(*sys.argv[1:])
