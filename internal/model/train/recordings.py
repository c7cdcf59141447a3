"""Reads the folder of audio, and adds synthetic voices."""

import csv
import io
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import torch
from scipy.signal import butter, resample_poly, sosfilt
from torch import Tensor

from mel import RATE

HOLD_BACK_EVERY = 9  # One speaker in this many is kept from training, for calibration.
SYNTHETIC = "espeak-ng"
VARIANTS = (
    "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 croak whisper whisperf "
    "Annie Andy aunty belinda boris david edward grandma linda max paul steph"
)
LANGUAGES = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "de", "fr", "es", "pl")


@dataclass
class Recording:
    folder: str  # speech, sounds or music.
    corpus: str
    name: str  # The speaker, or the kind of sound.
    samples: Tensor  # float16 at RATE, with unit power.
    held_back: bool = False


def decode(file: Path | io.BytesIO) -> Tensor:
    samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
    mono = sosfilt(butter(2, 40, "high", fs=RATE, output="sos"), resample_poly(samples.mean(1), RATE, rate))
    return torch.from_numpy((mono / mono.std()).astype(np.float16))


def synthetic_voices() -> list[Recording]:
    """Has each of espeak-ng's variants say random words from the project's licence."""
    words = re.findall(r"[a-z]{2,}", (Path(__file__).parents[3] / "LICENSE").read_text().lower())
    draw = random.Random(0)
    voices = []
    for variant in VARIANTS.split():
        pitch, phrases = draw.randint(35, 75), []
        for _ in range(12):
            text = " ".join(draw.choices(words, k=draw.randint(2, 10))) + draw.choice(".?!,")
            command = ["espeak-ng", "--stdout", "-m", "-a", "50", "-v", f"{draw.choice(LANGUAGES)}+{variant}"]
            command += ["-p", str(pitch + draw.randint(-10, 10)), "-s", str(draw.randint(135, 195))]
            command += [f"<prosody range='{draw.choice(('medium', 'x-high'))}'>{text}</prosody>"]
            phrases.append(decode(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)))
        voices.append(Recording("speech", SYNTHETIC, variant, torch.cat(phrases)))
    return voices


def load(audio: Path, work: Path) -> list[Recording]:
    """Returns what audio/index.tsv lists, and the synthetic voices. It keeps them decoded in work."""
    cache = work / "recordings.pt"
    if not cache.exists():
        with (audio / "index.tsv").open() as index:
            rows = list(csv.DictReader(index, delimiter="\t"))
        found = [
            Recording(Path(row["file"]).parts[0], row["corpus"], row["speaker_or_kind"], decode(audio / row["file"]))
            for row in rows
        ]
        for speaker in [r for r in found if r.folder == "speech"][::HOLD_BACK_EVERY]:
            speaker.held_back = True
        torch.save([vars(r) for r in found + synthetic_voices()], cache)
    return [Recording(**fields) for fields in torch.load(cache, mmap=True)]
