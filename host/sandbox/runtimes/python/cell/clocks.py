"""Timers. Nothing can interrupt a script: an alarm rings only in a sleep."""

import logging
import math
import signal
import time
from dataclasses import dataclass

from cell import exits
from cell.patching import patch

_wasi_sleep = time.sleep


@dataclass
class _Clock:
    started: float = 0.0
    alarm: float = math.inf
    interval: float = 0.0


_clock = _Clock()


def install() -> None:
    patch(signal, alarm=_alarm, setitimer=_set_timer, ITIMER_REAL=0, raise_signal=deliver)
    patch(time, sleep=_sleep, process_time=_elapsed, thread_time=_elapsed)
    patch(time, process_time_ns=lambda: int(_elapsed() * 1e9))


def start() -> None:
    _clock.started = time.monotonic()
    patch(logging, _startTime=time.time_ns())


def deliver(number: int) -> None:
    """Sends a signal to this process."""
    handler = signal.getsignal(number)
    if callable(handler):
        handler(number, None)
    elif handler != signal.SIG_IGN:
        exits.at_once(128 + number)


def _elapsed() -> float:
    return time.monotonic() - _clock.started


def _alarm(seconds: int, /) -> int:
    return math.ceil(_set_timer(0, seconds)[0])


def _set_timer(_which: int, seconds: float, interval: float = 0.0, /) -> tuple[float, float]:
    now = time.monotonic()
    before = max(_clock.alarm - now, 0.0) if _clock.alarm < math.inf else 0.0, _clock.interval
    _clock.alarm, _clock.interval = now + seconds if seconds else math.inf, interval
    return before


def _sleep(seconds: float, /) -> None:
    end = time.monotonic() + seconds
    while _clock.alarm <= end:
        _wasi_sleep(max(_clock.alarm - time.monotonic(), 0))
        _set_timer(0, _clock.interval, _clock.interval)
        deliver(signal.SIGALRM)
        seconds = max(end - time.monotonic(), 0)
    _wasi_sleep(seconds)
