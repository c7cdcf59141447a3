import os
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[3]
RATE = 16000
RING = [[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0], [0, -0.032, 0]]


def command(*args):
    subprocess.run([ROOT / "bin/demix", *map(str, args)], check=True, stdin=subprocess.DEVNULL)


def python(program, *args):
    env = os.environ | {"PYTHONPATH": str(ROOT / "bindings/python/src")}
    return subprocess.Popen([sys.executable, "-c", program, *map(str, args)], env=env, stdout=subprocess.PIPE, text=True)


def read(path):
    """Reads a WAV file of floats, or of 24 bits."""
    data = path.read_bytes()
    channels, bits = struct.unpack_from("<H10xH", data, data.index(b"fmt ") + 10)
    start = data.index(b"data") + 8
    raw = np.frombuffer(data, np.uint8, struct.unpack_from("<I", data, start - 4)[0], start)
    samples = raw.view("<f4") if bits == 32 else np.pad(raw.reshape(-1, 3), ((0, 0), (1, 0))).view("<i4") / 2**31
    return samples.astype(np.float32).reshape(-1, channels)


def write(path, samples):
    size, frame = samples.size * 4, samples.shape[1] * 4
    fields = b"RIFF", 36 + size, b"WAVEfmt ", 16, 3, samples.shape[1], RATE, RATE * frame, frame, 32, b"data", size
    path.write_bytes(struct.pack("<4sI8sIHHIIHH4sI", *fields) + samples.astype("<f4").tobytes())
    return path


def flags(options):
    return [f"--{name.replace('_', '-')}={value}".removesuffix("=True") for name, value in options.items()]


def with_echo(mix, lag):
    """Adds a device's own sound, and its reference as channel 5."""
    played = 0.5 * mix[::-1, :1]
    return np.hstack([mix + np.roll(played, lag, 0) * np.float32([0.5, 0.4, 0.3, 0.6]), played])
