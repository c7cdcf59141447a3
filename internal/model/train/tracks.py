"""Runs the engine on scenes, and describes each track as the noise model hears it, beside what it should make of that."""

import random
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import soundfile
import torch
from scipy.signal import lfilter
from torch import Tensor
from torch.nn import functional

import mel
from stage import LENGTH, Scene

HOP = 128
FRAMES = LENGTH // HOP
LONG, SHORT, FALL = 768, 192, 32  # Samples of the two windows, and of the end over which both fall.
PEAK_DECAY = 0.011  # Nepers of power a frame: 6 dB a second.
DEPTH = 16.0  # How far below the peak a band can read, in nepers of power.
UNIT = 4.0  # Nepers for each unit of a feature.
EXCESS_KEPT = (0.84, 0.984, 0.997)  # From one frame to the next. They forget in 45 ms, 0.5 s and 2.7 s.

# The sound that a gain acts on: its length, and how far its middle lies before the end of what has been heard.
PROMPT_SPAN, PROMPT_AGO = 256, 80
PATIENT_SPAN, PATIENT_AGO = 512, 704


def window(length: int) -> Tensor:
    """Returns one that rises slowly and falls quickly, with unit energy."""
    rise, fall = (torch.sin(torch.pi / 2 * (torch.arange(n) + 0.5) / n) ** 2 for n in (length - FALL, FALL))
    return functional.normalize(torch.cat([rise, fall.flip(0)]), dim=0)


def spectra(samples: Tensor, taper: Tensor, ago: int = 0) -> Tensor:
    """Returns (..., frames, bins). Frame i ends ago samples before sample (i + 1) * HOP."""
    frames = functional.pad(samples, (len(taper) - HOP + ago, -ago)).unfold(-1, len(taper), HOP)
    spectrum: Tensor = torch.fft.rfft(frames * taper, 1 << (len(taper) - 1).bit_length())
    return spectrum


BANKS = {size // 2 + 1: mel.filterbank(size).repeat_interleave(2, 0) / size for size in (256, 512, 1024)}


def product(a: Tensor, b: Tensor) -> Tensor:
    """Returns the real part of the cross spectrum in each band."""
    return (torch.view_as_real(a) * torch.view_as_real(b)).flatten(-2) @ BANKS[a.shape[-1]]


def describe(track: Tensor, mic: Tensor) -> Tensor:
    """Returns (frames, bands, features), as package noise computes them."""
    heard = [spectra(x, window(length)) for x in (track, mic) for length in (LONG, SHORT)]
    logs = torch.stack([(product(x, x) + mel.SILENCE).log() for x in heard])
    decay = PEAK_DECAY * torch.arange(logs.shape[1])[:, None]
    peak = (logs[::2].amax((0, 2))[:, None] + decay).cummax(0).values - decay
    levels = logs.maximum(peak - DEPTH) / UNIT
    own, own_short, every, every_short = levels
    changes = levels.diff(dim=1, prepend=levels[:, :1]).clamp(-1, 1)
    changes[2, : LONG // HOP] = 0  # The long window is filling, which is no onset.
    excesses = [
        torch.from_numpy(lfilter([1], [1, -kept], change.numpy(), axis=0)).float()
        for kept, change in zip(EXCESS_KEPT, (changes[0], changes[0], changes[2]), strict=True)
    ]
    spatial = [(every_short - own_short).clamp(min=-0.5), (every - own).clamp(min=-0.5)]
    return torch.stack([own - peak / UNIT + 2, 2 * (own_short - own), *spatial, 2 * changes[1], *excesses], 2)


@dataclass
class Example:
    features: Tensor  # (frames, bands, features)

    # (frames, 6, bands), where a talker has about unit power: of the track with itself and with the rest of its
    # microphone, of that rest with itself, and of what is wanted with each of them and with itself.
    products: Tensor
    error: float  # For each frame: what is likely to be left, against which the loss measures its own.


def example(track: Tensor, mic: Tensor, wanted: Tensor, patient: bool) -> Example:
    span, ago = (PATIENT_SPAN, PATIENT_AGO) if patient else (PROMPT_SPAN, PROMPT_AGO)
    taper = functional.normalize(torch.hann_window(span), dim=0)
    got, rest, due = (spectra(x, taper, ago - span // 2) for x in (track, mic - track, wanted))
    pairs = (got, got), (got, rest), (rest, rest), (got, due), (rest, due), (due, due)
    products = 2 * torch.stack([product(*pair) for pair in pairs], 1)
    power, cross = products[:, 0], products[:, 3]
    removable = (power * (1 - (cross / (power + mel.SILENCE)).clamp(0, 1)).square()).sum(1).mean()
    error = float((track - wanted).square().mean() - 0.7 * removable)
    return Example(describe(track, mic).bfloat16(), products.bfloat16(), max(error, 0) + 0.005)


def separate(demix: Path, mix: Tensor, patient: bool) -> list[Tensor]:
    """Returns the tracks that have sound."""
    gain = 0.5 / mix.abs().max()
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(f"{folder}/mix.wav", (gain * mix).T.numpy(), mel.RATE, "FLOAT")
        command = [str(demix), "separate" if patient else "replay", f"{folder}/mix.wav", "-o", f"{folder}/out"]
        subprocess.run(command, check=True, capture_output=True)
        tracks = [torch.from_numpy(soundfile.read(f, dtype="float32")[0]) / gain for f in Path(folder).glob("out/*.wav")]
    return [track for track in tracks if track.square().mean() > 1e-4]


def owed(track: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
    """Returns the microphone that a track sounds like, and the voices that it holds as more than a leak."""
    mic = int((scene.mix @ track).argmax())
    if not len(scene.talkers):
        return scene.mix[mic], 0 * track
    voices = scene.talkers[:, mic]
    cross, energy = (functional.avg_pool1d((voices * x).unflatten(1, (-1, 1024)).mean(2), 9, 1, 4) for x in (track, voices))
    throughout = cross.sum(1, keepdim=True) / (energy.sum(1, keepdim=True) + 1e-6)
    held = ((cross / (energy + 1e-6) - 0.2) / 0.2).clamp(0, 1).maximum((throughout > 0.5).float())
    return scene.mix[mic], (voices * functional.interpolate(held[None], LENGTH, mode="linear")[0]).sum(0)


def examples(demix: Path, scene: Scene, patient: bool) -> list[Example]:
    """Returns one for each track with a voice, for some others, and sometimes for a single microphone."""
    found = []
    for track in separate(demix, scene.mix, patient):
        mic, wanted = owed(track, scene)
        if wanted.square().mean() > 0.01 or random.random() < 0.2:
            found.append(example(track, mic, wanted, patient))
    if random.random() < 0.35:
        found.append(example(scene.mix[0], scene.mix[0], scene.talkers[:, 0].sum(0), patient))
    return found
