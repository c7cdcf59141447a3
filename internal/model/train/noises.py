"""Banks of sound that is not speech, as band power."""

import math
import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

import acoustics
import mel
from acoustics import BATCH, CLIP, log_uniform
from recordings import Recording

VOCAL_KINDS = ("laughter", "babycry")  # These are voices, so they are never taught as noise.
TIMES = torch.arange(CLIP) / mel.RATE


def notes() -> Tensor:
    """Returns chords, a tune, beeps or a hum."""
    sound = torch.zeros(CLIP)
    length = min(CLIP, int(log_uniform(0.1, 10) * mel.RATE))
    voices, slope = random.randint(1, 4), random.uniform(0.3, 2.5)
    harmonics = torch.arange(1, random.choice((2, 4, 6, 8, 12, 24)))[:, None]
    strengths = torch.rand(len(harmonics), 1) / harmonics**slope
    times = TIMES[:length]
    envelope = (times / log_uniform(0.0002, 0.2)).clamp(max=1) * (-times * random.choice((0, 0, 2, 8))).exp()
    for start in range(0, CLIP - length + 1, length):
        for _ in range(voices if random.random() < 0.85 or not start else 0):
            tones = harmonics * log_uniform(50, random.choice((400, 1200)))
            partials = strengths * (tones < mel.RATE / 2) * (2 * math.pi * tones * times).sin()
            sound[start : start + length] += partials.sum(0) * envelope
    return sound


def clicks() -> Tensor:
    """Returns clicks, knocks or the ring of crockery."""
    sound = torch.zeros(2 * CLIP)
    times, decay, ring = TIMES[:8000], log_uniform(0.0005, 0.1), random.random() < 0.5
    for _ in range(int(log_uniform(2, 50))):
        modes = torch.tensor([[log_uniform(150, 7500)] for _ in range(4)])
        body = (2 * math.pi * modes * times).sin().sum(0) if ring else torch.randn(len(times))
        start = random.randrange(CLIP)
        sound[start : start + len(times)] += body * (-times / decay).exp() * log_uniform(0.1, 1)
    return sound[:CLIP]


def hiss(depth: float) -> Tensor:
    """Returns white, pink or brown noise, whose level wanders by about depth nepers."""
    spectrum = torch.fft.rfft(torch.randn(CLIP)) / (torch.arange(acoustics.BINS) + 300) ** random.uniform(0, 1)
    knots = torch.randn(1, 1, random.randint(2, 40))
    level = torch.nn.functional.interpolate(knots, CLIP, mode="linear")[0, 0]
    sound: Tensor = torch.fft.irfft(spectrum) * (depth * level).exp()
    return sound


def bank(source: Callable[[int], Tensor], count: int, rooms: Sequence[Tensor]) -> Tensor:
    """Returns count clips at unit power. source makes a clip, and may use the length that it is offered."""
    played = []
    for _ in range(count // BATCH):
        length = CLIP * random.choice((10, 12, 14, 16, 16, 18, 20, 24)) // 16
        played.append(acoustics.play(torch.stack([source(length) for _ in range(BATCH)]), random.choices(rooms, k=BATCH)))
    return acoustics.unit(torch.cat(played))


def steady(count: int, rooms: Sequence[Tensor]) -> Tensor:
    return bank(lambda _: hiss(0), count, rooms)


def assorted(recordings: Sequence[Recording], count: int, rooms: Sequence[Tensor]) -> Tensor:
    """Returns about count clips of recorded sounds, music and synthetic sounds."""
    sounds = [r.samples for r in recordings if r.folder == "sounds" and r.name not in VOCAL_KINDS]
    music = [r.samples for r in recordings if r.folder == "music"]
    sources: list[tuple[float, Callable[[int], Tensor]]] = [
        (0.45, lambda length: acoustics.excerpt(random.choice(sounds), length)),
        (0.28, lambda length: acoustics.excerpt(random.choice(music), length)),
        (0.14, lambda _: notes()),
        (0.08, lambda _: clicks()),
        (0.05, lambda _: hiss(random.uniform(0, 1.5))),
    ]
    return torch.cat([bank(source, max(BATCH, int(share * count)), rooms) for share, source in sources])


def babble(speakers: Sequence[Recording], count: int, rooms: Sequence[Tensor]) -> Tensor:
    """Returns clips of 7 to 20 people who talk at once. The rooms should put them far away."""
    talkers = bank(lambda length: acoustics.excerpt(random.choice(speakers).samples, length), count, rooms)
    crowds = []
    for _ in range(count):
        crowd = talkers[torch.randint(len(talkers), (random.randint(7, 20),))]
        crowd = crowd * acoustics.decibels(-5, 0, len(crowd))
        crowds.append(acoustics.add(crowd[::2].sum(0), crowd[1::2].sum(0)))
    return acoustics.unit(torch.stack(crowds))
