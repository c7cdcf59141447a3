"""Declares demix.h. ctypes releases the GIL during each call."""

import ctypes
import functools
import operator
from collections.abc import Callable
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

ARGUMENT, HANDLE, FILE, FORKED = -1, -2, -3, -4

# Of a writable array. Its ctypes attribute takes eight times as long.
pointer_to: Callable[[Any], object] = (c_char * 0).from_buffer


class CEvent(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("kind", "track", "into", "channel")),
        *((name, c_double) for name in ("time", "duration", "azimuth")),
        ("name", c_char * 208),
        ("text", c_char * 512),
    )


class CTrack(ctypes.Structure):
    _fields_ = (
        ("speaking", c_int),
        *((name, c_double) for name in ("level", "azimuth", "usual_azimuth")),
        ("name", c_char * 208),
    )


@functools.cache
def library() -> ctypes.CDLL:
    """Loads it on first use, so that a process that has only imported demix can still fork."""
    lib = ctypes.CDLL(str(Path(__file__).with_name("libdemix.so")))
    lib.demix_create.argtypes = lib.demix_create_offline.argtypes = [POINTER(c_uint64), c_int, c_int, POINTER(c_char_p)]
    lib.demix_destroy.argtypes = lib.demix_tracks.argtypes = lib.demix_latency.argtypes = [c_uint64]
    # demix_process has no argtypes, which would triple the cost of a call. Its caller passes the exact types.
    lib.demix_separate.argtypes = [c_uint64, c_void_p, c_size_t, c_void_p]
    lib.demix_flush.argtypes = [c_uint64, c_void_p]
    lib.demix_length.argtypes, lib.demix_length.restype = [c_uint64, c_size_t], c_int64
    lib.demix_load_room.argtypes = lib.demix_save_room.argtypes = [c_uint64, c_char_p]
    lib.demix_next_event.argtypes = [c_uint64, POINTER(CEvent)]
    lib.demix_get_track.argtypes = [c_uint64, c_int, POINTER(CTrack)]
    lib.demix_error.restype = c_char_p
    return lib


def check(result: int) -> int:
    """Raises a call's error. It must follow the call, on its thread."""
    if result >= 0:
        return result
    message = library().demix_error().decode(errors="replace")
    if result == FORKED:
        raise RuntimeError(
            f"{message}: start workers with multiprocessing.get_context('spawn'), or a DataLoader with "
            "multiprocessing_context='spawn', or use demix only in the workers"
        )
    if result == HANDLE:
        raise ValueError("the separator is closed")
    raise {ARGUMENT: ValueError, FILE: OSError}.get(result, RuntimeError)(message)


def create(rate: float, channels: int, options: list[bytes], *, offline: bool) -> int:
    """Returns a handle."""
    if rate != int(rate) or c_int(int(rate)).value != rate or c_int(operator.index(channels)).value != channels:
        raise ValueError(f"no audio has {channels} channels at {rate} Hz")
    lib, handle = library(), c_uint64()
    call = lib.demix_create_offline if offline else lib.demix_create
    check(call(handle, int(rate), channels, (c_char_p * (len(options) + 1))(*options)))
    return handle.value
