"""Separates a finished recording."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from demix._library import check, create, library
from demix._news import Event, Turn, read_events, read_tracks
from demix._options import OfflineOptions, spell
from demix._samples import Converter, as_frames, check_scale, transposed

if TYPE_CHECKING:
    from typing import Unpack

POLL_SECONDS = 0.05  # A signal may reach one of Go's threads, and then wakes none of Python's.


@dataclass(frozen=True, eq=False)
class Result:
    """A separated recording."""

    tracks: NDArray[np.float32]
    """(frames, tracks), aligned with the samples. There is one for each microphone, and for each further talker."""
    background: NDArray[np.float32] | None
    """(frames,): what denoise has taken out."""
    rate: int
    names: list[str]
    """Each track's: from voices or turns, or else such as "track-1"."""
    turns: list[Turn]
    azimuths: list[float | None]
    """For each track, that of most of its speech. They need a geometry."""
    notes: list[str]
    """What the command would remark on, such as a faulty microphone."""
    events: list[Event] = field(repr=False)

    def clip(self, turn: Turn) -> NDArray[np.float32]:
        """Returns a turn's audio, from its speaker's track."""
        track = self.names.index(turn.speaker) if len(self.names) > 1 else 0
        return self.tracks[round(turn.start * self.rate) : round(turn.end * self.rate), track]


def separate(samples: ArrayLike, rate: float, **options: Unpack[OfflineOptions]) -> Result:
    """Does to samples, which are (frames, microphones), what 'demix separate' does to a file.

    Other threads run meanwhile, and Ctrl-C stops it.
    """
    array = as_frames(samples)
    frames, channels = array.shape
    if channels > frames > 0:
        raise transposed(array)
    check_scale(array)
    denoised = bool(options.get("denoise"))
    spelt = spell(options, OfflineOptions.__annotations__) + [b"background"] * denoised
    lib, handle = library(), create(rate, channels, spelt, offline=True)
    try:
        # Pages that stay zero are never taken, so spare tracks cost nothing.
        tracks = np.zeros((check(lib.demix_tracks(handle)), check(lib.demix_length(handle, frames))), np.float32)
        run_aside(handle, Converter().convert(array), tracks)
        events, described = read_events(handle), read_tracks(handle)
    finally:
        lib.demix_destroy(handle)
    described = described[: len(described) - denoised]
    return Result(
        tracks=tracks[: len(described)].T,
        background=tracks[len(described)] if denoised else None,
        rate=int(options.get("out_rate") or rate),
        names=[track.name for track in described],
        turns=[Turn(e.speaker or "", e.time, round(e.time + e.duration, 3)) for e in events if e.kind == "turn"],
        azimuths=[track.usual_azimuth for track in described],
        notes=[e.text or "" for e in events if e.kind == "note"],
        events=[e for e in events if e.kind not in ("turn", "note")],
    )


def run_aside(handle: int, samples: NDArray[np.float32], tracks: NDArray[np.float32]) -> None:
    """Separates on another thread, which leaves this one free to take signals. Destroying the handle ends that."""
    done, failures = threading.Event(), []

    def work() -> None:
        try:
            check(library().demix_separate(handle, samples.ctypes.data, len(samples), tracks.ctypes.data))
        except Exception as error:
            failures.append(error)
        finally:
            done.set()

    threading.Thread(target=work, name="demix", daemon=True).start()
    while not done.wait(POLL_SECONDS):
        pass
    if failures:
        raise failures.pop()
