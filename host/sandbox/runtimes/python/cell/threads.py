"""Threads without concurrency: each runs to its end when something first waits for it.

To run one as it starts would be simpler, but then a watchdog would fire before the work
that it watches, and a worker would wait for a queue that nothing has filled yet.
"""

import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from cell import host
from cell.patching import patch

_pending: list[threading.Thread] = []
_running: list[threading.Thread] = []


class _Stuck(BaseException):
    """Abandons a thread that waits for the code that is waiting for it."""


class _Waiter:
    """The lock on which `threading.Condition` sleeps, and so events and queues too."""

    _held = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        while blocking and self._held and run_next(timers=timeout < 0):
            pass
        if blocking and self._held:
            if timeout < 0:
                host.lacks_feature("threads")
                raise _Stuck if _running else RuntimeError("no other thread can end this wait")
            time.sleep(timeout)
        acquired, self._held = not self._held, True
        return acquired

    def release(self) -> None:
        self._held = False


def install() -> None:
    patch(threading.Thread, start=_start, join=_join, is_alive=_is_alive)
    patch(threading, _allocate_lock=_Waiter)
    patch(queue, SimpleQueue=vars(queue)["_PySimpleQueue"])
    patch(ThreadPoolExecutor, submit=_submit)
    refuse = host.unsupported("threads")
    patch(sys.modules["_thread"], start_new_thread=refuse, start_new=refuse)


def run_next(*, timers: bool = False) -> bool:
    """Runs the thread that has waited longest, if there is one. Timers come last."""
    ready = [thread for thread in _pending if not isinstance(thread, threading.Timer)]
    if ready := ready or (_pending if timers else []):
        _run(ready[0])
        return True
    return False


def finish() -> None:
    """Runs the threads that the interpreter would wait for."""
    while thread := next((thread for thread in _pending if not thread.daemon), None):
        _run(thread)
    if not all(isinstance(thread, threading.Timer) for thread in _pending):
        host.lacks_feature("background threads")


def _start(thread: threading.Thread) -> None:
    started: threading.Event = vars(thread)["_started"]
    if started.is_set():
        raise RuntimeError("threads can only be started once")
    started.set()
    patch(thread, _ident=id(thread))
    _pending.append(thread)


def _join(thread: threading.Thread, timeout: float | None = None) -> None:
    if thread in _pending:
        _run(thread)


def _is_alive(thread: threading.Thread) -> bool:
    """Lets the thread run, or a loop that polls it would never end."""
    if not isinstance(thread, threading.Timer):
        _join(thread)
    return thread in _pending or thread in _running or thread is threading.main_thread()


def _run(thread: threading.Thread) -> None:
    _pending.remove(thread)
    _running.append(thread)
    try:
        thread.run()
    except SystemExit, _Stuck:
        pass
    except Exception as error:  # noqa: BLE001
        details = type(error), error, error.__traceback__, thread
        threading.excepthook(threading.ExceptHookArgs(details))
    finally:
        _running.pop()


def _submit[**P, R](
    _pool: ThreadPoolExecutor, task: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs
) -> Future[R]:
    future: Future[R] = Future()
    try:
        future.set_result(task(*args, **kwargs))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        future.set_exception(error)
    return future
