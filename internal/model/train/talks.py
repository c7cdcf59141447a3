"""Renders the scenes that the level model learns from: sources that overlap, sway and walk, at all kinds of microphones."""

import argparse
import math
import random
from pathlib import Path

import soundfile
import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn import functional

import acoustics
import recordings
from acoustics import CLIP, log_uniform
from mel import RATE
from stage import FINE, LENGTH, SOUND, TAPS, Spot, Stage, directions, equaliser, stretched

SIZE = 2 * TAPS  # Of a block and its echoes.
SEATED_HOP, WALKING_HOP = 4096, 512  # Samples from one response to the next.
GAIN = 0.02  # The amplitude of a source in its file.
SECONDS = LENGTH / RATE

Span = tuple[float, float]  # A start and a length, in seconds.


def circle(angles: Tensor) -> Tensor:
    return torch.stack([angles.cos(), angles.sin(), torch.zeros_like(angles)], -1)


def wander(steps: int, knots: int) -> Tensor:
    """Returns smooth motion of about unit size, shaped (steps, 3)."""
    return functional.interpolate(torch.randn(1, 3, knots), steps, mode="linear", align_corners=True)[0].T


class Room:
    """Microphones, seats around them, and echoes."""

    def __init__(self, sources: int) -> None:
        self.rt60, self.critical = log_uniform(0.15, 0.8), log_uniform(0.5, 1.8)  # There, echoes equal the direct sound.
        angles = (torch.arange(sources) + 0.8 * torch.rand(sources)) * 2 * math.pi / max(3, sources)
        if random.random() < 0.15:  # One sits behind another.
            angles[-1] = angles[0] + random.gauss(0, 0.1)
        self.seats = circle(angles) * torch.tensor([[log_uniform(0.5, 2.2)] for _ in angles]) + torch.tensor([0, 0, 0.4])
        self.close = sources > 1 and float(torch.pdist(self.seats).min()) > 0.7 and random.random() < 0.22
        count = random.choice((2, 2, 2, 2, 3, 4, 4, 4, 6, 8))
        self.facing = circle(torch.arange(count) * 2 * math.pi / count + random.uniform(0, 7))
        self.mics = self.facing * log_uniform(0.02, 0.13)
        self.beam = random.choice((0, 0, 0, 0.2, 0.7))  # How much more a microphone hears of what it faces.
        if self.close:
            self.facing = directions(sources)
            self.mics = self.seats + self.facing * log_uniform(0.1, 0.4)

    def play(self, dry: Tensor, seat: Tensor, sway: float, pace: float) -> Tensor:
        """Returns (mics, LENGTH). The source sways by some metres, and walks at up to some metres a second."""
        spot, hop = Spot(self.mics, self.rt60, -99), WALKING_HOP if pace else SEATED_HOP
        spot.times[1:7] = torch.rand(6) * 0.012 + 0.0005  # The table, the floor and the walls.
        spot.gains[1:7] = torch.rand(6) * random.uniform(0.05, 0.4)
        blocks = functional.pad(dry, (hop, hop)).unfold(0, 2 * hop, hop) * torch.hann_window(2 * hop)
        steps = len(blocks)
        turn = pace / seat.norm() * (wander(steps, 12)[:, 0].clamp(-1, 1) * hop / RATE).cumsum(0) + math.atan2(seat[1], seat[0])
        path = circle(turn) * seat[:2].norm() + seat * torch.tensor([0, 0, 1]) + sway * (wander(steps, 30) + wander(steps, 5))
        facing = functional.normalize(directions(1) + 20 * sway * wander(steps, 12), dim=1)
        spread, heard = self.mics @ spot.arrivals.T, torch.zeros(len(self.mics), LENGTH + 2 * SIZE)
        echoes = spot.gains / spot.gains.norm() * (1 + self.beam * self.facing @ spot.arrivals.T)
        for i in blocks.any(1).nonzero()[:, 0].tolist():
            away = path[i] - self.mics
            metres = away.norm(dim=1)
            seconds = (
                spot.times + (1 + (seat - self.mics).norm(dim=1).mean() + spread + spot.departures @ (path[i] - seat)) / SOUND
            )
            gains = echoes * (1 + 0.5 * spot.departures @ facing[i])
            seconds[:, 0] = (1 + metres) / SOUND
            gains[:, 0] = self.critical / metres * (1 + self.beam * (self.facing * away).sum(1) / metres)
            at = seconds.clamp(0.001, TAPS / RATE) * RATE * FINE
            fine = torch.zeros(len(self.mics), FINE * SIZE)
            fine.scatter_add_(1, at.long(), gains * (1 - at.frac())).scatter_add_(1, at.long() + 1, gains * at.frac())
            heard[:, i * hop : i * hop + SIZE] += irfft(rfft(fine)[:, : SIZE // 2 + 1] * rfft(blocks[i], SIZE))
        return heard[:, hop : hop + LENGTH]


def monologue(start: float, share: float) -> list[Span]:
    """Returns phrases and single words, from some second on, that fill about a share of the time."""
    spans = []
    while start < SECONDS:
        spans.append((start, log_uniform(0.5, 10)))
        start += spans[-1][1] + random.expovariate(share / (1 - share) / 2.5)
    return spans


def conversation(people: int) -> list[list[Span]]:
    """Returns the turns of people who mostly wait for each other, and now and then put in a word."""
    spans: list[list[Span]] = [[] for _ in range(people)]
    start, who = random.random(), 0
    while start < SECONDS:
        length, others = log_uniform(1, CLIP / RATE), [k for k in range(people) if k != who]
        spans[who].append((start, length))
        if random.random() < 0.2:
            spans[random.choice(others)].append((start + random.uniform(0, length - 0.5), log_uniform(0.4, 1.5)))
        start, who = (
            start + length + random.gauss(0.1, 0.4) + 2 * (random.random() < 0.15),
            min(others, key=lambda k: len(spans[k]) + 2 * random.random()),
        )
    return spans


def speak(voice: Tensor, spans: list[Span]) -> Tensor:
    said, speed = torch.zeros(LENGTH + CLIP), random.choice((13, 14, 15, 16, 16, 16, 18, 20))
    for start, seconds in spans:
        at, phrase = min(LENGTH, max(0, int(start * RATE))), stretched(voice, CLIP, speed)
        gate = acoustics.widen(acoustics.activity(phrase[None]), 3, 8).float()
        gate[:, 0], gate[:, min(CLIP, int(seconds * RATE)) * acoustics.FRAMES // CLIP - 1 :] = 0, 0
        said[at : at + CLIP] += phrase * functional.interpolate(gate[None], CLIP, mode="linear")[0, 0]
    return said[:LENGTH]


def noise(stage: Stage, room: Room) -> Tensor:
    """Returns ventilation, and sometimes a crowd or other sounds from all around, at about unit power."""
    hertz = torch.linspace(0, RATE / 2, LENGTH // 2 + 1)
    mics = room.mics / 4 if room.close else room.mics  # A Spot serves only a small array.

    def surround(sounds: list[Tensor], colour: Tensor) -> Tensor:
        heard: Tensor = irfft(sum(rfft(sound) * Spot(mics, room.rt60, -10).response(LENGTH) for sound in sounds) * colour)
        return heard / heard.std()

    hum = surround(
        [torch.randn(LENGTH) for _ in range(len(room.mics) + 1)], (hertz + log_uniform(100, 2000)) ** -1 * (hertz > 60)
    )
    kind = random.choices(("hum", "crowd", "sounds"), (75, 18, 7))[0]
    if kind == "hum":
        return hum
    draw = (
        stage.sound
        if kind == "sounds"
        else lambda: acoustics.excerpt(stage.voice(), LENGTH) + acoustics.excerpt(stage.voice(), LENGTH)
    )
    return hum + 3 * surround([draw() for _ in range(5)], equaliser(len(hertz), 4))


def render(stage: Stage, folder: Path) -> None:
    """Writes noise.wav and a source-N.wav for each source, with a channel for each microphone."""
    count = random.choice((1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4))
    room, share = Room(count), random.uniform(0.3, 0.95) ** (count / 2)
    sounds = {"noise": noise(stage, room)}
    manner = random.choices(("conversation", "at once", "television"), (55 * (count > 1), 35, 10 * (not room.close)))[0]
    spans = [monologue(random.uniform(0, 1 + 5 * number), share) for number in range(count)]
    if manner == "conversation":
        spans = conversation(count)
    if manner == "television":
        spans = [monologue(0, 0.97)] + [monologue(random.uniform(3, 15), 0.25) for _ in range(count - 1)]
    for number, seat in enumerate(room.seats):
        kind = "seated" if room.close else random.choices(("seated", "still", "walking", "music"), (55, 20, 20, 5 * number))[0]
        if manner == "television":
            kind = "seated" if number else "still"
        dry = speak(stage.voice(), spans[number])
        if kind == "music":
            dry = acoustics.excerpt(random.choice(stage.music), LENGTH)
        dry = irfft(rfft(dry) * equaliser(LENGTH // 2 + 1, 6))
        sway, pace = log_uniform(0.003, 0.025) * (kind in ("seated", "walking")), random.uniform(0.1, 0.8) * (kind == "walking")
        if dry.abs().max() <= 0.01:  # They never got a word in.
            continue
        heard = room.play(dry, seat, sway, pace)
        sounds[f"source-{number + 1}"] = heard / heard[:, dry.abs() > 0.01].square().mean(1).max().sqrt()
    mismatch = torch.stack([equaliser(LENGTH // 2 + 1, 4 if room.close else 1.5) for _ in room.mics])
    if room.close or random.random() < 0.15:  # Each has its own knob.
        mismatch *= 10 ** (0.6 * torch.rand(len(room.mics), 1) - 0.3)
    folder.mkdir(parents=True, exist_ok=True)
    for name, heard in sounds.items():
        soundfile.write(folder / f"{name}.wav", (GAIN * irfft(rfft(heard) * mismatch)).clamp(-1, 1).T.numpy(), RATE, "PCM_16")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, help="a folder of audio with an index.tsv, as docs/models.md describes")
    parser.add_argument("work", type=Path, help="a folder for decoded audio, and for the scenes in its folder talks")
    parser.add_argument("--scenes", type=int, nargs=2, default=(0, 700), metavar=("FROM", "TO"))
    args = parser.parse_args()
    torch.set_num_threads(1)
    args.work.mkdir(parents=True, exist_ok=True)
    stage = Stage(recordings.load(args.audio, args.work), held_back=False)
    for seed in range(*args.scenes):
        torch.manual_seed(seed)
        random.seed(seed)
        render(stage, args.work / "talks" / str(seed))


if __name__ == "__main__":
    main()
