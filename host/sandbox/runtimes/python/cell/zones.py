"""Local time, which is UTC to WASI's C library. So `datetime` is the one that is written in Python."""

import calendar
import logging
import math
import os
import re
import sys
import time
import zoneinfo
from typing import Any, NoReturn

from wit_world.imports.system import ZoneTime

from cell import host
from cell.patching import patch

_DAY = 86_400
_wasi_strftime, _wasi_asctime = time.strftime, time.asctime
_ZONE_FIELDS = re.compile("%[%zZs]")
_OF_THE_ZONE = ("timezone", "altzone", "daylight", "tzname")

type _Fields = time.struct_time | tuple[Any, ...]

_started: list[bool] = []
"""Until a run has started there is no host to ask."""


def install() -> None:
    patch(time, localtime=_localtime, mktime=_mktime, strftime=_strftime, tzset=lambda: None)
    patch(time, asctime=lambda fields=None: _wasi_asctime(fields or _localtime()))
    patch(time, ctime=lambda seconds=None: _wasi_asctime(_localtime(seconds)))
    patch(logging.Formatter, converter=staticmethod(_localtime))
    for name in _OF_THE_ZONE:
        delattr(time, name)
    patch(time, __getattr__=_constant)
    zoneinfo.reset_tzpath(["/usr/share/zoneinfo"])
    patch(sys.modules["zoneinfo._common"], load_tzdata=_no_time_zone)


def start() -> None:
    _started.append(True)


def _at(seconds: float) -> ZoneTime:
    if not _started:
        return ZoneTime(0, "UTC", False, None)
    return host.zone_at(os.environ.get("TZ"), math.floor(seconds))


def _constant(name: str) -> object:
    """`time.timezone` and its like, from January and July as CPython has them."""
    if name not in _OF_THE_ZONE:
        raise AttributeError(f"module 'time' has no attribute {name!r}")
    year = time.gmtime().tm_year
    halves = (_at(calendar.timegm((year, month, 1, 0, 0, 0))) for month in (1, 7))
    winter, summer = sorted(halves, key=lambda zone: zone.offset)
    names = winter.abbreviation, summer.abbreviation
    values = -winter.offset, -summer.offset, int(winter.offset != summer.offset), names
    return values[_OF_THE_ZONE.index(name)]


def _localtime(seconds: float | None = None, /) -> time.struct_time:
    seconds = time.time() if seconds is None else seconds
    zone = _at(seconds)
    fields = time.gmtime(seconds + zone.offset)[:8]
    return time.struct_time((*fields, int(zone.is_summer), zone.abbreviation, zone.offset))


def _mktime(fields: _Fields, /) -> float:
    years, month = divmod(fields[1] - 1, 12)
    wall = calendar.timegm((fields[0] + years, month + 1, *fields[2:6]))
    sides = [_at(wall + shift) for shift in (-_DAY, _DAY)]
    fitting = [zone for zone in sides if _at(wall - zone.offset) == zone]
    meant = [zone for zone in fitting if zone.is_summer == fields[8]]
    return float(wall - (meant or fitting or sides)[0].offset)


def _strftime(pattern: str, fields: _Fields | None = None, /) -> str:
    local = fields or _localtime()

    def field(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%%"
        seconds = _mktime(local)
        zoned = local if getattr(local, "tm_zone", None) else _localtime(seconds)
        assert isinstance(zoned, time.struct_time)
        hours, minutes = divmod(abs(zoned.tm_gmtoff) // 60, 60)
        offset = f"{'-' if zoned.tm_gmtoff < 0 else '+'}{hours:02}{minutes:02}"
        return {"%z": offset, "%Z": zoned.tm_zone, "%s": str(int(seconds))}[found[0]]

    return _wasi_strftime(_ZONE_FIELDS.sub(field, pattern), tuple(local))


def _no_time_zone(key: str) -> NoReturn:
    """The host has reported the zone's file if it withheld it."""
    raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
