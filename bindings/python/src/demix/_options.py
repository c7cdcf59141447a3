"""Spells keyword arguments as the library's options."""

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

FilePath = str | os.PathLike[str]
Channels = int | str | Iterable[int]
Seconds = float | str | timedelta


class Options(TypedDict, total=False):
    """The flags of the demix command. None is a flag that is not given."""

    sources: int | None
    """The number of people or other sources, each with a track. By default they are counted."""
    channels: Channels | None
    """Those that are microphones, counting from 1: "2-5" or [2, 3, 4, 5]."""
    reference: Channels | None
    """Those that carry what the device plays, whose echo is cancelled. They too count from 1."""
    voices: FilePath | None
    """A folder of clips, such as Anna.wav, that name the people."""
    room: FilePath | None
    """A file that remembers places and voices: loaded if it exists, and saved at the end."""
    geometry: FilePath | ArrayLike | None
    """An array's name, a file, or (microphones, 3) in metres. It adds azimuths."""
    track: int | str | None
    """The only one to return: a number from 1, "loudest", "foreground", or a name from voices."""
    denoise: bool | float | None
    """Keep only voices. A number is the most decibels to take out. One microphone is then enough."""
    engine: Literal["fca", "iva", "fastica"] | None
    delay: Seconds | None
    window: Seconds | None
    step: Seconds | None
    postfilter: bool | None


class StreamOptions(Options, total=False):
    """Those of a Separator."""

    background: bool | None
    """Add a last track, with what denoise has taken out."""
    live: bool | None
    """Never wait for the learner, as suits an audio callback."""


class OfflineOptions(Options, total=False):
    """Those of separate."""

    out_rate: int | None
    """The sample rate of the tracks."""
    turns: FilePath | Iterable[tuple[str, float, float]] | None
    """Who speaks when: an RTTM file, or turns such as a Result's."""


def spell(options: Mapping[str, Any], known: Iterable[str]) -> list[bytes]:
    if unknown := options.keys() - known:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}: choose from {', '.join(sorted(known))}")
    return [encode(f"{name.replace('_', '-')}={text_of(name, value)}") for name, value in options.items() if value is not None]


def encode(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} has a null character")
    return encoded


def text_of(name: str, value: Any) -> str:  # noqa: ANN401
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if name in ("delay", "window", "step"):
        return f"{value.total_seconds() if isinstance(value, timedelta) else float(value):.9f}s"
    if name in ("channels", "reference") and isinstance(value, Iterable):
        return ",".join(map(str, value))
    if name == "geometry":
        return "\n" + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(np.asarray(value, float)))
    if name == "turns":
        lines = (
            f"SPEAKER _ 1 {start} {end - start} <NA> <NA> {'_'.join(str(who).split())} <NA> <NA>" for who, start, end in value
        )
        return "\n".join(lines) + "\n"
    if name in ("voices", "room"):
        raise TypeError(f"{name} must be a path, not {type(value).__name__}")
    return str(value)
