"""Separates audio as it comes."""

from __future__ import annotations

import weakref
from ctypes import c_size_t, c_uint64
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from numpy import empty, ndarray
from numpy.typing import ArrayLike, NDArray

from demix._library import check, create, library, pointer_to
from demix._news import Event, Track, read_events, read_tracks
from demix._options import FilePath, StreamOptions, encode, spell
from demix._samples import FLOAT32, Converter, as_frames, transposed

if TYPE_CHECKING:
    from typing import Self, Unpack

CALL_FRAMES = 1 << 15  # Python takes signals between calls.


class Separator:
    """Does to blocks what 'demix replay' does to a pipe. mics counts all channels of a block, also any reference.

    Any thread may use it, but only one at a time may give it audio.
    """

    def __init__(self, rate: float, mics: int, **options: Unpack[StreamOptions]) -> None:
        self._lib, self._converter = library(), Converter()
        self._handle = create(rate, mics, spell(options, StreamOptions.__annotations__), offline=False)
        self._destroy = weakref.finalize(self, self._lib.demix_destroy, self._handle)
        self._process, self._c_handle, self._mics = self._lib.demix_process, c_uint64(self._handle), mics
        self._tracks = check(self._lib.demix_tracks(self._handle))
        self._usual: tuple[tuple[int, ...], c_size_t, tuple[int, int]] = (0, mics), c_size_t(0), (0, self._tracks)

    @property
    def tracks(self) -> int:
        """How many process returns."""
        return self._tracks

    @property
    def latency(self) -> int:
        """The frames by which the tracks run behind the blocks."""
        return check(self._lib.demix_latency(self._handle))

    def process(self, block: ArrayLike) -> NDArray[np.float32]:
        """Takes (frames, mics) of any length, and returns (frames, tracks)."""
        # Go may take only 25 microseconds for a block of 10 ms. So one like the last meets as little Python as it can.
        shape, frames, tracks_shape = self._usual
        if type(block) is not ndarray or block.shape != shape:
            return self._process_unusual(block)
        samples = block if block.dtype is FLOAT32 else self._converter.convert(block)
        tracks = empty(tracks_shape, FLOAT32)
        if error := self._process(self._c_handle, samples.tobytes(), frames, pointer_to(tracks)):
            check(error)
        return tracks

    def _process_unusual(self, block: ArrayLike) -> NDArray[np.float32]:
        array = as_frames(block)
        frames, channels = array.shape
        if channels != self._mics and frames == self._mics:
            raise transposed(array)
        if channels != self._mics:
            raise ValueError(f"the block has {channels} channels, and the separator is for {self._mics}")
        if frames <= CALL_FRAMES:
            self._usual = array.shape, c_size_t(frames), (frames, self._tracks)
            return self.process(array)
        tracks = empty((frames, self._tracks), FLOAT32)
        for at in range(0, frames, CALL_FRAMES):
            tracks[at : at + CALL_FRAMES] = self.process(array[at : at + CALL_FRAMES])
        return tracks

    def flush(self) -> NDArray[np.float32]:
        """Ends the stream and its turns, and returns the last latency frames of the tracks."""
        tracks = empty((self.latency, self._tracks), FLOAT32)
        check(self._lib.demix_flush(self._handle, pointer_to(tracks)))
        return tracks

    def events(self) -> list[Event]:
        """Returns those since the last call. If that was over 10 s of audio ago, some may be missing."""
        return read_events(self._handle)

    def stats(self) -> list[Track]:
        """Returns how each track stands."""
        return read_tracks(self._handle)

    def load_room(self, path: FilePath) -> None:
        """Starts from what save_room or the command's --room wrote. Call it before the first block."""
        check(self._lib.demix_load_room(self._handle, encode(path)))

    def save_room(self, path: FilePath) -> None:
        """Writes what has been learned of places and voices, by which people can be identified."""
        check(self._lib.demix_save_room(self._handle, encode(path)))

    def close(self) -> None:
        """Frees the separator, and saves any room. A second call does nothing."""
        check(self._destroy() or 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Separator cannot be copied or sent to another process: make one there")
