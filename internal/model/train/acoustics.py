"""Plays recordings in random rooms, and colours and mixes the result.

Rooms act on the waveform. Everything else acts on band power, shaped (clips, frames, bands), which costs far less.
"""

import math
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

import mel

CLIP = 65536  # Samples: 4.1 s.
FRAMES = CLIP // mel.HOP
BINS = CLIP // 2 + 1
BATCH = 8  # Clips that are transformed together, and still fit the cache.


def log_uniform(low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def uniform(low: float, high: float, count: int) -> Tensor:
    """Returns a random number for each clip, shaped (clips, 1, 1), as chance and decibels do."""
    return torch.empty(count, 1, 1).uniform_(low, high)


def chance(share: float, count: int) -> Tensor:
    return uniform(0, 1, count) < share


def decibels(low: float, high: float, count: int) -> Tensor:
    return torch.pow(10, uniform(low, high, count) / 10)


def room(direct_db: float, rt60: float) -> Tensor:
    """Returns the spectrum of a random response, whose direct sound is direct_db above its echoes."""
    times = torch.arange(mel.RATE) / mel.RATE
    # Echoes start sparse and strong, and grow denser with the square of time.
    density = (0.01 + (times / random.uniform(0.03, 0.12)) ** 2).clamp(max=1)
    echoes = torch.randn(mel.RATE) * (torch.rand(mel.RATE) < density) / density.sqrt()
    echoes[: random.randint(8, 80)] = 0
    bass, treble = (torch.fft.rfft(echoes * 1000 ** (-times / t), CLIP) for t in (rt60, rt60 * random.uniform(0.4, 1)))
    blend = torch.linspace(0, 1, BINS)
    tail = bass * (1 - blend) + treble * blend
    spectrum: Tensor = 10 ** (direct_db / 20) + tail / tail.abs().square().mean().sqrt()
    return spectrum / spectrum.abs().square().mean().sqrt()


def rooms(count: int, low_db: float, high_db: float) -> list[Tensor]:
    return [room(random.uniform(low_db, high_db), log_uniform(0.15, 0.9)) for _ in range(count)]


def excerpt(samples: Tensor, length: int) -> Tensor:
    """Returns a random stretch, and goes round to the start if it must."""
    start = random.randrange(len(samples))
    if start + length > len(samples):
        samples = torch.cat([samples[start:], samples.repeat(length // len(samples) + 1)[:length]])
        start = 0
    return samples[start : start + length].float()


def play(clips: Tensor, responses: Sequence[Tensor]) -> Tensor:
    """Resamples each clip to CLIP samples, which changes its speed, and returns its band power in its room."""
    spectra = torch.fft.rfft(clips)[:, :BINS]
    missing = BINS - spectra.shape[1]
    if missing:  # An empty top band would give the speed away.
        spectra = torch.cat([spectra, spectra[:, -missing:]], 1)
    return mel.band_power(torch.fft.irfft(spectra * torch.stack(list(responses)), CLIP))


def activity(clips: Tensor) -> Tensor:
    """Says which of each clip's FRAMES hold speech. The clips are clean, and their recordings have unit power."""
    hops = clips.unflatten(1, (FRAMES, -1))
    # Differences stress consonants, and leave out rumble.
    power = 0.25 * hops.var(2) + hops.diff(dim=2).square().mean(2)
    power = (power + power.roll(1, 1)) / 2
    floor = power.quantile(0.05, 1, keepdim=True)
    return power > (6 * floor).clamp(0.002, 0.03)


def widen(mask: Tensor, before: int, after: int) -> Tensor:
    """Extends each run of a (clips, frames) mask by some frames."""
    padded = functional.pad(mask.float(), (after, before))
    return functional.max_pool1d(padded, before + after + 1, 1) > 0


def unit(power: Tensor) -> Tensor:
    return power / (power.mean((1, 2), keepdim=True) + mel.SILENCE)


def draw(bank: Tensor, count: int, frames: int) -> Tensor:
    """Returns random stretches of a bank's clips."""
    start = random.randint(0, bank.shape[1] - frames)
    return bank[torch.randint(len(bank), (count,)), start : start + frames].float()


def smooth(count: int, frames: int, knots: tuple[int, int]) -> Tensor:
    """Returns normal noise that is interpolated between knots in time and frequency."""
    coarse = torch.randn(count, 1, *knots)
    return functional.interpolate(coarse, (frames, mel.BANDS), mode="bilinear", align_corners=True)[:, 0]


def colour(count: int, spread_db: float) -> Tensor:
    """Returns random equalisers: a tilt, broad humps and narrow ones."""
    shape = smooth(count, 1, (1, 2)) + 0.8 * smooth(count, 1, (1, 6)) + 0.4 * smooth(count, 1, (1, 17))
    return torch.pow(10, shape * uniform(0.3, 1.3, count) * spread_db / 10)


def bandwidth(count: int) -> Tensor:
    """Returns the gains of channels, of which some lack bass, and some stop where a low rate or a codec does."""
    bass = torch.where(chance(0.3, count), uniform(60, 350, count), 20)
    treble = torch.where(chance(0.5, count), uniform(3400, 4000, count), uniform(4000, 7600, count))
    treble = torch.where(chance(0.2, count), treble, 1e5)
    edge = ((treble - mel.CENTRES) / (treble * uniform(0.002, 0.03, count))).clamp(min=-40).sigmoid()
    return edge / (1 + (bass / mel.CENTRES) ** 4)


def add(first: Tensor, second: Tensor) -> Tensor:
    """Returns the power of two sounds together. Their phases agree by chance, most of all in narrow bands."""
    agreement = (torch.rand_like(first) * 2 - 1) * (1.2 / mel.FILTERBANK.sum(0).sqrt()).clamp(max=0.95)
    return first + second + 2 * (first * second).sqrt() * agreement


def mask(wanted: Tensor, unwanted: Tensor, share: float) -> Tensor:
    """Returns the power gains of an imperfect Wiener filter for a share of the clips, and ones for the others."""
    count, frames, _ = wanted.shape
    error = (smooth(count, frames, (frames // 3, 24)) * uniform(0.3, 2, count)).exp()
    gain = wanted / (wanted + unwanted * error + mel.SILENCE)
    return torch.where(chance(share, count), torch.maximum(gain.square(), decibels(-35, -6, count)), 1)
