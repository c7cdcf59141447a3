"""Turns any array of samples into what the library takes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FLOAT32 = np.dtype(np.float32)
STEPS = {bits: np.array(2.0 ** (1 - bits), FLOAT32) for bits in (8, 16, 24, 32, 64)}  # Of an integer.


def as_frames(samples: ArrayLike) -> NDArray[Any]:
    """Returns (frames, channels). One axis is one channel."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2):
        raise ValueError(f"samples must have the shape (frames, microphones), not {array.shape}")
    return array if array.ndim == 2 else array[:, None]


def transposed(array: NDArray[Any]) -> ValueError:
    return ValueError(f"the shape {array.shape} looks transposed: demix takes (frames, microphones), so pass the array's .T")


def check_scale(array: NDArray[Any]) -> None:
    """Refuses integers that were only cast to floats. The library would take their peaks for garbage, and silence them."""
    if array.dtype.kind != "f":
        return
    sizes = abs(array[:: len(array) // 4096 + 1])
    if 20 * np.count_nonzero((sizes > 16) & (sizes <= 2.0**31)) > sizes.size:
        raise ValueError(
            "the samples are far over 1, which is a float's full scale: pass 16-bit ones as int16, or divide by 32768"
        )


class Converter:
    """Makes samples interleaved float32 with full scale at 1. An integer's full scale is that of its type."""

    def __init__(self) -> None:
        # No audio has 64-bit samples: they are narrower ones that Python or NumPy has widened. This is the widest so far.
        self.bits = 16

    def convert(self, array: NDArray[Any]) -> NDArray[np.float32]:
        kind, bits = array.dtype.kind, 8 * array.itemsize
        if kind == "f":
            return array.astype(FLOAT32, "C", copy=not array.flags.aligned)
        if kind == "u":  # Silence is half way up.
            array = (array - array.dtype.type(1 << bits - 1)).view(f"i{array.itemsize}")
        elif kind != "i":
            raise TypeError(f"samples must be floats or integers, not {array.dtype}")
        elif bits == 64:
            needed = max(int(array.max(initial=0)), ~int(array.min(initial=0))).bit_length() + 1
            bits = self.bits = min(width for width in (16, 24, 32, 64) if width >= max(needed, self.bits))
        floats = array.astype(FLOAT32, "C")
        floats *= STEPS[bits]
        return floats
