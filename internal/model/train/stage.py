"""Plays talkers and noise to a small array, so that the engine can be run on them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn import functional

import acoustics
import noises
from acoustics import BINS, CLIP, log_uniform
from mel import RATE
from recordings import SYNTHETIC, Recording

CLIPS = 8
LENGTH = CLIPS * CLIP  # Samples of a scene: 33 s.
TAPS = 8192
RAYS = 2500
FINE = 4  # Echoes are placed on a grid this much finer than the samples.
SOUND = 343.0  # Metres a second.
SWITCHES = (0, 0, 0, 2, 4)  # Times in a scene.
CALLS = ("dog", "rooster", "miaowing", "sneeze")  # Taught as noise, they would cost loud vowels.
SWAY = 0.015  # Metres that a head moves from one phrase to the next.


def directions(count: int) -> Tensor:
    return functional.normalize(torch.randn(count, 3), dim=1)


class Spot:
    """A place in a room: a direct path, and echoes that each leave and arrive in a direction of their own."""

    def __init__(self, mics: Tensor, rt60: float, direct_db: float) -> None:
        self.mics = mics
        self.times = 0.002 + torch.rand(RAYS) ** 0.6 * min(0.8 * rt60, 0.49)
        self.gains = torch.randn(RAYS) * 1000 ** (-self.times / rt60) * self.times**-0.33
        self.gains /= self.gains[1:].norm()
        self.times[0], self.gains[0] = 0, 10 ** (direct_db / 20)
        self.gains /= self.gains.norm()
        self.departures, self.arrivals = directions(RAYS), directions(RAYS)

    def response(self, size: int, sway: float = 0) -> Tensor:
        """Returns a spectrum for each microphone."""
        seconds = 0.002 + self.times + (self.mics @ self.arrivals.T + self.departures @ (sway * torch.randn(3))) / SOUND
        fine = torch.zeros(len(self.mics), FINE * TAPS)
        fine.scatter_add_(1, (seconds * RATE * FINE).long(), self.gains.expand_as(seconds))
        spectra: Tensor = rfft(irfft(rfft(fine)[:, : TAPS // 2 + 1]), size)
        return spectra


def array() -> Tensor:
    """Returns a pair or a ring, in metres."""
    count, radius = (2, log_uniform(0.015, 0.1)) if random.random() < 0.8 else (4, log_uniform(0.03, 0.08))
    angles = torch.arange(count) * 2 * math.pi / count
    return radius * torch.stack([angles.cos(), angles.sin(), torch.zeros(count)], 1)


def equaliser(bins: int, spread_db: float) -> Tensor:
    knots = torch.randn(1, 1, 7) * spread_db * random.random()
    return torch.pow(10, functional.interpolate(knots, bins, mode="linear", align_corners=True)[0, 0] / 20)


def stretched(samples: Tensor, length: int, speed: int) -> Tensor:
    """Returns a random excerpt, played at speed sixteenths of its own."""
    spectrum = rfft(acoustics.excerpt(samples, length * speed // 16))[: length // 2 + 1]
    sound: Tensor = irfft(spectrum, length) * 16 / speed
    return sound


def phrases(talkers: int) -> list[tuple[int, int, int]]:
    """Returns who speaks, from which sample and for how many. Some run on, some overlap, and some pauses are long."""
    found, who, now, pausing = [], 0, int(random.uniform(0, 6) * RATE), random.uniform(0.1, 0.7)
    while talkers and now < LENGTH - CLIP:
        length = min(CLIP - TAPS, int(log_uniform(0.4, 8) * RATE))
        found.append((who, now, length))
        following = random.randrange(talkers)
        gap = random.uniform(0.3, 7) if random.random() < pausing else random.uniform(-1.5 * (following != who), 0.3)
        who, now = following, now + max(RATE // 4, length + int(gap * RATE))
    return found


def switches() -> Tensor:
    """Returns a gain for the noise, which is sometimes switched on and off."""
    gain = torch.ones(LENGTH)
    for _ in range(random.choice(SWITCHES)):
        start = random.randrange(LENGTH) * (random.random() < 0.8)
        gain[start : start + int(random.uniform(1, 5) * RATE)] = 10 ** (random.uniform(-70, -10) / 20)
    return gain


@dataclass
class Scene:
    mix: Tensor  # (mics, LENGTH)
    talkers: Tensor  # (talkers, mics, LENGTH), at about unit power while they speak.


class Stage:
    """Draws scenes."""

    def __init__(self, recordings: Sequence[Recording], held_back: bool) -> None:
        self.voices = [r for r in recordings if r.folder == "speech" and r.held_back == held_back]
        self.odds = [0.3 if v.corpus == SYNTHETIC else min(len(v.samples), 60 * RATE) / (30 * RATE) for v in self.voices]
        self.sounds = [r.samples for r in recordings if r.folder == "sounds" and r.name not in noises.VOCAL_KINDS + CALLS]
        self.keys = [r.samples for r in recordings if r.name == "keyboard"]
        self.music = [r.samples for r in recordings if r.folder == "music"]

    def voice(self) -> Tensor:
        return random.choices(self.voices, self.odds)[0].samples

    def talk(self, mics: Tensor, rt60: float) -> Tensor:
        count = random.choices((0, 1, 2, 3), (3, 50, 40, 7))[0]
        heard = torch.zeros(count, len(mics), LENGTH)
        voices = [(self.voice(), random.choice((12, 14, 15, 16, 16, 16, 18, 20))) for _ in range(count)]
        spots = [Spot(mics, rt60, random.uniform(-7, 12) + 15 * (random.random() < 0.1)) for _ in range(count)]
        colours = [equaliser(BINS, 5) * 10 ** (random.uniform(-5, 3) / 20) for _ in range(count)]
        for who, start, length in phrases(count):
            said = stretched(voices[who][0], CLIP, voices[who][1])
            # The gate removes each recording's own noise from the pauses.
            gate = acoustics.widen(acoustics.activity(said[None]), 3, 8).float()
            gate[:, 0], gate[:, length * acoustics.FRAMES // CLIP :] = 0, 0
            said *= functional.interpolate(gate[None], CLIP, mode="linear")[0, 0] * 10 ** (random.gauss(0, 2) / 20)
            heard[who, :, start : start + CLIP] += irfft(rfft(said) * colours[who] * spots[who].response(CLIP, SWAY))
        return heard

    def sound(self) -> Tensor:
        """Returns one source of anything but voices."""
        kind = random.choices(("sound", "keys", "music", "clicks", "notes", "hiss"), (32, 18, 20, 17, 5, 8))[0]
        if kind == "clicks":
            return torch.cat([noises.clicks() for _ in range(CLIPS)])
        if kind == "notes":
            return torch.cat([noises.notes() for _ in range(2)] * (CLIPS // 2))
        if kind == "hiss":
            return torch.cat([noises.hiss(random.uniform(0, 1)) for _ in range(2)] * (CLIPS // 2))
        bank = {"sound": self.sounds, "keys": self.keys, "music": self.music}[kind]
        return stretched(random.choice(bank), LENGTH, random.choice((10, 12, 16, 16, 20, 24)))

    def noise(self, mics: Tensor, rt60: float) -> Tensor:
        """Returns sounds from nearby, from all around and from a crowd, at unit power."""
        bins = LENGTH // 2 + 1
        hertz = torch.linspace(0, RATE / 2, bins)

        def play(sounds: Sequence[Tensor], low_db: float, high_db: float, colour: Tensor) -> Tensor:
            spots = [Spot(mics, rt60, random.uniform(low_db, high_db)) for _ in sounds]
            heard = sum(rfft(sound) * spot.response(LENGTH) for sound, spot in zip(sounds, spots, strict=True)) * colour
            return heard / (torch.view_as_real(heard).norm() + 1e-9)

        def colour() -> Tensor:  # Most recordings are all bass, which hides little speech.
            return equaliser(bins, 8) * (hertz + 200) ** random.choice((0, 0, 0.5, 1)) * (hertz > 50)

        hum = (hertz + log_uniform(100, 2000)) ** -1 * (hertz > 50)
        parts = [play([torch.randn(LENGTH) for _ in range(2)], -15, -5, hum) * 10 ** (random.uniform(-25, -3) / 20)]
        for _ in range(random.choice((0, 1, 1, 2, 2, 3))):
            sound = self.sound()
            if random.random() < 0.5:
                part = play([sound], -5, 15, colour())
            else:
                part = play([sound.roll(random.randrange(LENGTH)) for _ in range(2)], -12, -3, colour())
            parts.append(part * 10 ** (random.uniform(-8, 0) / 20))
        if random.random() < 0.4:
            size = random.randint(2, 5)
            groups = [torch.stack([acoustics.excerpt(self.voice(), LENGTH) for _ in range(size)]).sum(0) for _ in range(3)]
            parts.append(play(groups, -12, -3, equaliser(bins, 4)) * 10 ** (random.uniform(-5, 2) / 20))
        noise: Tensor = irfft(torch.stack(parts).sum(0))
        return noise / noise.std()

    def scene(self) -> Scene:
        mics, rt60 = array(), log_uniform(0.2, 0.7)
        talkers = self.talk(mics, rt60)
        under_db = random.uniform(-1, 12) if random.random() < 0.78 else random.uniform(12, 45)
        mix = talkers.sum(0) + self.noise(mics, rt60) * switches() * 10 ** (-under_db / 20)
        return Scene(mix + torch.randn_like(mix) * 10 ** (random.uniform(-65, -40) / 20), talkers)
