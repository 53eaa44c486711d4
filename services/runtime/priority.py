"""Set process priorities, so that frames and gaze go before models when cores are short."""

import contextlib
import ctypes
import os
import platform
import struct
import sys
from pathlib import Path

_NICENESS = 5
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
"""The number of Linux's system call, which neither Python nor most C libraries offer by name."""
_SCHED_ATTR = struct.Struct("=II8xi4xQ16x")
"""The size, policy, niceness and time slice in Linux's `struct sched_attr`. The rest is zero."""
_ABOVE_NORMAL_PRIORITY_CLASS, _BELOW_NORMAL_PRIORITY_CLASS = 0x8000, 0x4000
_THIS_PROCESS = ctypes.c_void_p(-1)


def set_priority(urgent: bool) -> None:
    """Raise or lower this process, with all of its threads. What is not allowed is left out."""
    if sys.platform == "win32":
        priority = _ABOVE_NORMAL_PRIORITY_CLASS if urgent else _BELOW_NORMAL_PRIORITY_CLASS
        ctypes.windll.kernel32.SetPriorityClass(_THIS_PROCESS, priority)
        ctypes.windll.winmm.timeBeginPeriod(1)  # Or a wait of 1 ms on a socket lasts 15.6 ms.
    elif sys.platform == "linux":
        # Each thread has its own priority, and ZeroMQ's threads may be running already.
        for thread in (int(task.name) for task in Path("/proc/self/task").glob("*")):
            with contextlib.suppress(ProcessLookupError):
                _set_niceness(thread, urgent)
                _set_time_slice(thread, urgent)
    else:
        _set_niceness(0, urgent)


if sys.platform != "win32":

    def _set_niceness(who: int, urgent: bool) -> None:
        now = os.getpriority(os.PRIO_PROCESS, who)
        wanted = min(now, -_NICENESS) if urgent else max(now, _NICENESS)
        with contextlib.suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, who, wanted)


if sys.platform == "linux":

    def _set_time_slice(thread: int, urgent: bool) -> None:
        """Let gaze interrupt a model at once, and never the other way round.

        From Linux 6.12, a thread that wakes takes the core from one with a longer time slice. A
        batch thread that wakes takes it from no one. Neither setting needs any rights, or changes
        a thread's share of the time. See sched_setattr(2).
        """
        call = _SCHED_SETATTR.get(platform.machine())
        if call is None or os.sched_getscheduler(thread) != os.SCHED_OTHER:
            return
        policy, slice_ns = (os.SCHED_OTHER, 300_000) if urgent else (os.SCHED_BATCH, 5_000_000)
        niceness = os.getpriority(os.PRIO_PROCESS, thread)
        attributes = _SCHED_ATTR.pack(_SCHED_ATTR.size, policy, niceness, slice_ns)
        ctypes.CDLL(None).syscall(ctypes.c_long(call), thread, attributes, 0)
