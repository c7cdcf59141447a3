"""The tests need src/demix/libdemix.so and bin/demix, which 'make test-bindings' builds."""

import shutil

import numpy as np
import pytest
from helpers import RATE, ROOT, command, read


@pytest.fixture(scope="session")
def mix(tmp_path_factory):
    """Twelve seconds at a ring of four: someone at 40 degrees, then someone at 200, then both."""
    scene = tmp_path_factory.mktemp("scene")
    voices = [ROOT / f"testdata/voices/{n}.flac" for n in (1, 2)]
    command("mix", *voices, "-o", scene, "--mics", 4, "--spacing", 0.045, "--angles", "40,200")
    first, second = (read(scene / f"source-{n}.wav")[: 12 * RATE] for n in (1, 2))
    first[4 * RATE : 9 * RATE], second[: 4 * RATE] = 0, 0
    samples = first + second + np.random.default_rng(1).normal(0, 1e-4, first.shape).astype(np.float32)
    samples.flags.writeable = False
    return samples


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    for n, name in enumerate(("Zoë Ann", "Ben"), 1):
        shutil.copy(ROOT / f"testdata/voices/{n}.flac", folder / f"{name}.flac")
    return folder
