"""The voice model's network, and how it is trained."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

import acoustics
import fitting
import mel
import noises
from acoustics import BATCH, CLIP, FRAMES, chance, decibels
from recordings import SYNTHETIC, Recording

# The channels into and out of each later layer. One that doubles them halves the bands, and any other is residual.
LATER = ((16, 32), (32, 32), (32, 32), (32, 64), (64, 64))
WIDTH = 512  # Bands times channels, in every layer.
EMBEDDING = 128
VARIANCE_FLOOR = 1e-3
# Each speaker counts as another at each of these speeds, given as samples for each clip.
LENGTHS = [CLIP * k // 64 for k in (64, 54, 59, 70, 76)]
FRAMES_PER_STEP = 7680
SCALE = 28.0  # Of the cosines in the softmax.


class Convolution(nn.Module):
    """A causal convolution over (clips, channels, bands, time), with batch normalisation and a rectifier."""

    def __init__(self, inputs: int, outputs: int, size: tuple[int, int], stride: tuple[int, int]) -> None:
        super().__init__()
        self.size, self.stride = size, stride
        self.linear = nn.Linear(size[0] * size[1] * inputs, outputs, bias=False)  # By band, time and channel.
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.linear.weight.unflatten(1, (*self.size, -1)).permute(0, 3, 1, 2)
        steps = x.shape[3] // self.stride[1]
        y = functional.conv2d(x, kernel, None, self.stride, (self.size[0] // 2, self.size[1] - self.stride[1]))
        return functional.relu(self.norm(y[..., :steps].contiguous(memory_format=torch.channels_last)))


class Network(nn.Module):
    """Turns band power into an embedding. After the first layer, a step is two frames."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.first = Convolution(1, 16, (5, 4), (2, 2))
        self.later = nn.ModuleList(Convolution(inputs, outputs, (3, 2), (outputs // inputs, 1)) for inputs, outputs in LATER)
        self.head_attention = nn.Linear(WIDTH, 1)
        self.pooled_norm = nn.BatchNorm1d(2 * WIDTH)
        self.embed = nn.Linear(2 * WIDTH, EMBEDDING)
        self.head_classes = nn.Parameter(0.1 * torch.randn(classes, EMBEDDING))

    def forward(self, power: Tensor) -> Tensor:
        x = mel.normalise(power)[0].transpose(1, 2)[:, None].contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            x = self.first(x)
            for layer in self.later:
                y = layer(x)
                x = x + y if x.shape == y.shape else y
            x = x.permute(0, 3, 2, 1).flatten(2)
            weights = self.head_attention(x).sigmoid().transpose(1, 2)
            weights = weights / weights.sum(2, keepdim=True)
            mean, square = (weights @ x)[:, 0].float(), (weights @ (x * x))[:, 0].float()
        deviation = ((square - mean.square()).clamp(min=0) + VARIANCE_FLOOR).sqrt()
        pooled = self.pooled_norm(torch.cat([mean, deviation], 1))
        return functional.normalize(self.embed(functional.dropout(pooled, 0.1, self.training)))


def speak(clips: Tensor, rooms: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Returns the clips' band power with the pauses moved to the end, and how many frames come before those."""
    power = acoustics.unit(acoustics.play(clips, rooms))
    kept = acoustics.widen(acoustics.activity(clips), random.randint(0, 2), random.choice((1, 3, 6, 12)))
    order = (~kept).byte().argsort(dim=1, stable=True)
    return power[torch.arange(len(clips))[:, None], order], kept.sum(1).clamp(min=16)


def crop(power: Tensor, spoken: Tensor, rows: Tensor, frames: int) -> Tensor:
    """Returns some frames of speech from each of the rows of what speak returned."""
    places = (torch.randint(1 << 20, (len(rows), 1)) + torch.arange(frames)) % spoken[rows, None]
    return power[rows[:, None], places]


class Conditions:
    """What lies between a mouth and the model: rooms, noise, other talkers, filters and microphones."""

    def __init__(self, recordings: Sequence[Recording], size: int) -> None:
        self.rooms = acoustics.rooms(size // 2, -9, 8) + acoustics.rooms(size // 4, 8, 30)
        speakers = [r for r in recordings if r.folder == "speech" and not r.held_back]
        self.steady = noises.steady(size // 8, self.rooms)
        crowds = noises.babble(speakers, size // 4, self.rooms)
        self.noise = torch.cat([noises.assorted(recordings, size, self.rooms), crowds])

    def disturb(self, power: Tensor, leak: Tensor) -> Tensor:
        """Adds noise and some of another talker, and filters some clips as a separator would."""
        count, frames, _ = power.shape
        other = acoustics.draw(self.steady, count, frames) * decibels(-45, -12, count)
        other += acoustics.draw(self.noise, count, frames) * decibels(-28, -4, count) * chance(0.5, count)
        other = other * acoustics.colour(count, 4) + leak * decibels(-25, -5, count) * chance(0.3, count)
        return acoustics.add(power, other) * acoustics.mask(power, other, 0.4)


def microphones(count: int) -> Tensor:
    return acoustics.colour(count, 3) * acoustics.bandwidth(count)


def losses(network: Network, speakers: Sequence[Recording], conditions: Conditions) -> Iterator[Tensor]:
    """Yields an additive-margin softmax loss for one batch after another."""
    odds = [(min(len(s.samples), 90 * mel.RATE) ** 0.5) * (0.4 if s.corpus == SYNTHETIC else 1) for s in speakers]
    size = 4096  # Clips in the pool. A few are replaced at each step, so each is heard about five times.
    pool, spoken = torch.zeros(size, FRAMES, mel.BANDS), torch.zeros(size, dtype=torch.long)
    labels = torch.zeros(size, dtype=torch.long)

    def renew(start: int) -> None:
        speed, who = random.randrange(len(LENGTHS)), random.choices(range(len(speakers)), odds, k=BATCH)
        clips = torch.stack([acoustics.excerpt(speakers[k].samples, LENGTHS[speed]) for k in who])
        rows = slice(start, start + BATCH)
        pool[rows], spoken[rows] = speak(clips, random.choices(conditions.rooms, k=BATCH))
        labels[rows] = torch.tensor(who) * len(LENGTHS) + speed

    for start in range(0, size, BATCH):
        renew(start)
    while True:
        for start in random.sample(range(0, size, BATCH), 2):
            renew(start)
        frames, margin = random.choice(((40, 0.1), (64, 0.15), (64, 0.15), (96, 0.2), (96, 0.2), (160, 0.25)))
        count = FRAMES_PER_STEP // frames
        rows = torch.randint(size, (count,))
        power = crop(pool, spoken, rows, frames)
        power = conditions.disturb(power, power.roll(1, 0)) * microphones(count)
        vectors = network(power)
        with torch.autocast("cpu", torch.bfloat16):
            cosines = functional.linear(vectors, functional.normalize(network.head_classes)).float()
        cosines = cosines.scatter_add(1, labels[rows, None], torch.full((count, 1), -margin))
        yield functional.cross_entropy(SCALE * cosines, labels[rows])


def equal_error_rate(scores: Tensor, same: Tensor) -> float:
    ranked = same[scores.argsort()].float()
    missed, accepted = ranked.cumsum(0) / ranked.sum(), 1 - (1 - ranked).cumsum(0) / (1 - ranked).sum()
    return float(torch.maximum(missed, accepted).min())


def train(recordings: Sequence[Recording], steps: int, work: Path) -> Network:
    speakers = [r for r in recordings if r.folder == "speech" and not r.held_back]
    network, conditions = Network(len(speakers) * len(LENGTHS)), Conditions(recordings, 2048)

    # Progress is judged on eight clips of 2 s from each held-back speaker, against others of the same corpus.
    unseen = [r for r in recordings if r.held_back]
    trials = []
    for speaker in unseen:
        clips = torch.stack([acoustics.excerpt(speaker.samples, CLIP) for _ in range(BATCH)])
        trials.append(crop(*speak(clips, random.choices(conditions.rooms, k=BATCH)), torch.arange(BATCH), 124))
    power = torch.cat(trials)
    power = conditions.disturb(power, power.roll(BATCH, 0)) * microphones(len(power))
    who = torch.arange(len(unseen)).repeat_interleave(BATCH)
    pairs = torch.tensor([[a.corpus == b.corpus for a in unseen] for b in unseen])[who][:, who].triu(1)

    def judge() -> str:
        vectors = torch.cat([network(part) for part in power.split(32)])
        return f"equal error rate {equal_error_rate((vectors @ vectors.T)[pairs], (who[:, None] == who)[pairs]):.2%}"

    fitting.fit(network, losses(network, speakers, conditions), steps, 0.1, work / "voice.pt", judge)
    return network
