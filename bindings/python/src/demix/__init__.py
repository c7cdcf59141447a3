"""Separates two or more microphones into one track for each talker.

    result = demix.separate(samples, rate)  # samples is (frames, microphones)

    with demix.Separator(rate=16000, mics=4) as separator:
        tracks = separator.process(block)

Keyword arguments are the flags of the demix command: see Options.
"""

from demix._news import Event, Track, Turn
from demix._offline import Result, separate
from demix._options import OfflineOptions, Options, StreamOptions
from demix._stream import Separator

__all__ = ["Event", "OfflineOptions", "Options", "Result", "Separator", "StreamOptions", "Track", "Turn", "separate"]
