"""The noise model's network, and how it is trained."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.nn import functional

import acoustics
import fitting
import mel
import tracks
from recordings import Recording
from stage import Stage
from tracks import FRAMES, UNIT, Example

FEATURES = 8
SPAN, STRIDE, CHANNELS = 8, 4, 32  # Of the convolution over bands.
GROUPS = mel.BANDS // STRIDE
WIDTH, CONTEXT = 128, 16
MOST_GAIN = 1.25  # The engine's filter leaves faint speech too weak.

# Frames by which each head's own bands, and their convolution, lie behind the latest.
LAGS = {"prompt": (0, 0), "patient": (5, 3)}
MOST_LAG = 5

STREAMS, CHUNK = 16, 128  # Tracks for each head in a step, and their frames.
LOUDNESS = 0.25  # The power of a band's power that says how loud it is.
LOUDNESS_COST = 0.5  # Of errors in that, against those in the waveform.
LOSS_COST = 2.0  # Of a band that is too weak, against one that is too loud.
WARP = 0.06  # Bands are moved by about this share of their numbers, so that no voice or noise is learned by heart.

State: TypeAlias = tuple[Tensor, Tensor]


class Head(nn.Module):
    """Gives the logits of a group of bands from their features, their neighbours' and the memory."""

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Linear(WIDTH, GROUPS * CONTEXT)
        self.hidden = nn.Linear(STRIDE * FEATURES + CHANNELS + CONTEXT, CHANNELS)
        self.out = nn.Linear(CHANNELS, 2 * STRIDE)

    def forward(self, own: Tensor, local: Tensor, memory: Tensor) -> Tensor:
        context = self.context(memory).unflatten(2, (GROUPS, CONTEXT))
        logits: Tensor = self.out(self.hidden(torch.cat([own, local, context], 3)).relu_())
        return logits.unflatten(3, (2, STRIDE)).transpose(2, 3).flatten(3)


class Network(nn.Module):
    """Turns (frames, tracks, bands, features) into two gains for each band: of the track, and of the rest of its microphone.

    Half of the tracks go to each head.
    """

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Linear(SPAN * FEATURES, CHANNELS)
        self.merge = nn.Linear(GROUPS * CHANNELS, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH)
        self.decoders = nn.ModuleList(Head() for _ in LAGS)

    def forward(self, features: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """The first MOST_LAG frames are only the past, and get no gains."""
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            x = features.to(torch.bfloat16 if self.training else torch.float32).flatten(2)
            padded = functional.pad(x, 2 * [(SPAN - STRIDE) // 2 * FEATURES])
            local = self.convolution(padded.unfold(2, SPAN * FEATURES, STRIDE * FEATURES).contiguous()).relu_()
            memory, after = self.lstm(self.merge(local.flatten(2)).relu_()[MOST_LAG:], state)
            halves = (part.chunk(2, 1) for part in (x.unflatten(2, (GROUPS, -1)), local, memory))
            logits = [
                head(own[MOST_LAG - lag :][: len(memory)], near[MOST_LAG - near_lag :][: len(memory)], remembered)
                for head, (lag, near_lag), own, near, remembered in zip(self.decoders, LAGS.values(), *halves, strict=True)
            ]
        gain, share = torch.cat(logits, 1).float().sigmoid().unbind(2)
        return MOST_GAIN * torch.stack([gain, gain * share], 2), after


def collect(demix: Path, stage: Stage, scenes: int, cache: Path) -> list[list[Example]]:
    """Returns the examples of each head, and keeps them in a file."""
    if cache.exists():
        return [[Example(**fields) for fields in head] for head in torch.load(cache)]
    counts = {False: scenes * 3 // 5, True: scenes * 2 // 5}
    heads = [[e for _ in range(n) for e in tracks.examples(demix, stage.scene(), patient)] for patient, n in counts.items()]
    torch.save([[vars(e) for e in head] for head in heads], cache)
    return heads


def measure(gains: Tensor, products: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the power of each band's error, of what comes out, and of what should."""
    own, rest = gains.unbind(2)
    track, mixed, other, track_due, rest_due, due = products.float().unbind(2)
    power = own * (own * track + 2 * rest * mixed) + rest.square() * other
    return power - 2 * (own * track_due + rest * rest_due) + due, power.clamp(min=0), due


def cut(parts: Sequence[Tensor], starts: Sequence[int], frames: int, bands: Sequence[Tensor], axis: int) -> Tensor:
    return torch.stack([p[a : a + frames].index_select(axis, b) for p, a, b in zip(parts, starts, bands, strict=True)], 1)


def warp() -> Tensor:
    """Returns the band that each band is taken from."""
    bands = torch.arange(mel.BANDS)
    return (bands + (bands + 8) * WARP * torch.randn(())).round().long().clamp(0, mel.BANDS - 1)


def losses(network: Network, heads: list[list[Example]]) -> Iterator[Tensor]:
    """Yields the loss of one chunk after another. Each stream goes through a track, and then starts on another."""
    count = 2 * STREAMS
    state = 2 * (torch.zeros(1, count, WIDTH, dtype=torch.bfloat16),)
    playing, starts, warps = [heads[0][0]] * count, [FRAMES] * count, [warp()] * count
    colours = torch.ones(count, mel.BANDS)
    while True:
        going = torch.tensor([start + MOST_LAG + CHUNK <= FRAMES for start in starts]) & (torch.rand(count) > 0.06)
        for k in (~going).nonzero()[:, 0].tolist():
            head = heads[k // STREAMS]
            playing[k] = head[int(torch.randint(len(head), ()))]
            starts[k] = int(torch.randint(FRAMES - 4 * CHUNK, ())) * int(torch.rand(()) < 0.8)
            colours[k], warps[k] = acoustics.colour(1, 3)[0, 0], warp()
        features = cut([e.features for e in playing], starts, MOST_LAG + CHUNK, warps, 1)
        features[..., 0] += (colours.log() / UNIT).bfloat16()
        products = cut([e.products for e in playing], [start + MOST_LAG for start in starts], CHUNK, warps, 2)
        starts = [start + CHUNK for start in starts]

        gains, state = network(features, (state[0] * going[:, None], state[1] * going[:, None]))
        state = state[0].detach(), state[1].detach()
        error, power, due = measure(gains, products)
        waveform = (error.sum(2) / torch.tensor([e.error for e in playing])).mean()
        excess = (power + 1e-8) ** LOUDNESS - (due + 1e-8) ** LOUDNESS
        yield waveform + LOUDNESS_COST * functional.leaky_relu(excess, LOSS_COST**0.5).square().sum(2).mean()


def train(recordings: Sequence[Recording], demix: Path, scenes: int, steps: int, work: Path) -> Network:
    heads = collect(demix, Stage(recordings, held_back=False), scenes, work / "tracks.pt")
    held = collect(demix, Stage(recordings, held_back=True), 30, work / "held-tracks.pt")
    held = [[e for e in head if e.products[:, 5].float().sum(1).mean() > 0.05] for head in held]
    judged = [e for head in held for e in head[: min(map(len, held))]]
    network = Network()

    def judge() -> str:
        gains = network(torch.stack([e.features for e in judged], 1))[0]
        error, _, due = measure(gains, torch.stack([e.products for e in judged], 1)[MOST_LAG:])
        prompt, patient = (10 * (due.sum((0, 2)) / error.sum((0, 2))).log10()).view(2, -1).mean(1)
        return f"SDR {prompt:.2f} dB promptly, and {patient:.2f} dB patiently"

    fitting.fit(network, losses(network, heads), steps, 0.1, work / "noise.pt", judge)
    return network
