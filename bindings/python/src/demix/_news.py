"""What the library tells of the tracks."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from demix._library import CEvent, CTrack, check, library

# In the order of demix.h.
Kind = Literal[
    "speech_start",
    "speech_end",
    "direction",
    "same_talker",
    "fault_start",
    "fault_end",
    "turn",
    "note",
    "background_start",
    "background_end",
]
KINDS = get_args(Kind)


class Turn(NamedTuple):
    """A stretch of one person's speech, in seconds. speaker is the name of their track."""

    speaker: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Event:
    """A line of the command's --events, a turn of its --rttm, or a note. Tracks and channels count from 0."""

    kind: Kind
    time: float
    duration: float
    track: int | None
    speaker: str | None
    azimuth: float | None
    """Degrees anticlockwise from the x axis of the geometry."""
    into: int | None
    """The track of the person whom the newcomer on track has turned out to be."""
    channel: int | None
    text: str | None
    """The fault or the note."""


@dataclass(frozen=True, slots=True)
class Track:
    """How one track stands."""

    name: str
    speaking: bool
    level: float
    """RMS over the last 100 ms."""
    azimuth: float | None
    """The latest."""
    usual_azimuth: float | None
    """That of most of its speech."""


def known(degrees: float) -> float | None:
    return None if math.isnan(degrees) else degrees


def read_events(handle: int) -> list[Event]:
    events, e, next_event = [], CEvent(), library().demix_next_event
    while check(next_event(handle, e)):
        track, into, channel = (index if index >= 0 else None for index in (e.track, e.into, e.channel))
        name, text = e.name.decode() or None, e.text.decode() or None
        events.append(Event(KINDS[e.kind], e.time, e.duration, track, name, known(e.azimuth), into, channel, text))
    return events


def read_tracks(handle: int) -> list[Track]:
    tracks, t = [], CTrack()
    for index in range(check(library().demix_tracks(handle))):
        check(library().demix_get_track(handle, index, t))
        tracks.append(Track(t.name.decode(), bool(t.speaking), t.level, known(t.azimuth), known(t.usual_azimuth)))
    return tracks
