"""Import the large libraries once, and fork a process for each stand-in that asks for one."""

import atexit
import contextlib
import fcntl
import functools
import gc
import importlib
import io
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType

LIBRARIES = [
    *("aiohttp.web", "charset_normalizer", "cyclopts", "gymnasium", "jinja2", "loky", "msgspec"),
    *("matplotlib.backends.backend_svg", "matplotlib.figure", "numba", "numpy.ma", "polars"),
    *("fontTools.ttLib", "msgpack", "numba.cpython.hashing", "numba.cpython.listobj", "sqlite3"),
    *("scipy.optimize", "scipy.spatial.distance", "scipy.special", "zmq"),
]


def serve(listener):
    """Give a request in each fork. The server itself ends when its stdin closes."""
    running, (woken, wake) = {}, os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    while sys.stdin not in (ready := select.select([sys.stdin, listener, woken], [], [])[0]):
        if woken in ready:
            os.read(woken, 4096)
            _report_ended(running)
        if listener in ready:
            link = listener.accept()[0]
            message, files = socket.recv_fds(link, 2**18, 250)[:2]
            _load_libraries()
            if message and not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for held in (listener, link, *running.values()):
                    held.close()
                _close([woken, wake])
                return marshal.loads(message), files
            _close(files)
            if message:
                _tie(pid, link)
                running[pid] = link
    os._exit(0)


@functools.cache
def _load_libraries():
    for name in LIBRARIES:
        importlib.import_module(name)
    gc.freeze()


def _close(files):
    for file in files:
        os.close(file)


def _tie(pid, link):
    """Have the kernel kill the fork at the moment when its stand-in dies."""
    fcntl.fcntl(link, fcntl.F_SETOWN, pid)
    fcntl.fcntl(link, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(link, fcntl.F_SETFL, os.O_ASYNC)
    try:
        link.send(b"%d" % pid)
    except OSError:
        os.kill(pid, signal.SIGKILL)


def _report_ended(running):
    for pid in list(running):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            with running.pop(pid) as link, contextlib.suppress(OSError):
                link.send(b"%d" % os.waitstatus_to_exitcode(status))


def inherit(files, numbers, folder, environment, interrupt_ignored):
    """Take over from the stand-in what a new process has from its parent."""
    clear = [fcntl.fcntl(file, fcntl.F_DUPFD, max(numbers + files) + 1) for file in files]
    _close(files)
    for file, number in zip(clear, numbers, strict=True):
        os.dup2(file, number)
    _close(clear)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if not interrupt_ignored:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.modules["numpy"].random.seed()


def interpret(options, program, *arguments):
    """Do as Python does with this command line."""
    paths = filter(None, os.getenv("PYTHONPATH", "").split(os.pathsep))
    first = {"-c": "", "-m": str(Path.cwd())}.get(program, str(Path(program).resolve().parent))
    sys.path[:] = dict.fromkeys([*[first] * ("-P" not in options), *paths, *sys.path])
    if "-u" in options or os.getenv("PYTHONUNBUFFERED"):
        sys.stdout, sys.stderr = map(_unbuffered, (sys.stdout, sys.stderr))
    sys.modules["__main__"] = sys.modules["__mp_main__"] = module = ModuleType("__main__")
    names = vars(module)
    sys.argv = [program, *arguments]
    if program == "-c":
        exec(sys.argv.pop(1), names)
    elif program == "-m":
        runpy._run_module_as_main(sys.argv.pop(1))
    else:
        names["__file__"] = str(Path(program).absolute())
        exec(compile(Path(program).read_bytes(), names["__file__"], "exec"), names)


def _unbuffered(stream):
    raw = io.FileIO(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(raw, stream.encoding, stream.errors, write_through=True)


def exit_code(command):
    try:
        interpret(*command)
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    else:
        return 0
    return 1


def main(listener_number, stand_in):
    sys.executable = stand_in
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    (command, *inheritance), files = serve(socket.socket(fileno=int(listener_number)))
    inherit(files, *inheritance)
    code = exit_code(command)
    # To take the libraries apart, as Python would now, costs more than most of these processes.
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
