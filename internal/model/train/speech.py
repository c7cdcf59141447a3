"""The speech model's network, and how it is trained."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import torch
from scipy.signal import lfilter
from torch import Tensor, nn
from torch.nn import functional

import acoustics
import fitting
import mel
import noises
from acoustics import BATCH, CLIP, FRAMES, chance, decibels, draw
from recordings import SYNTHETIC, Recording

WIDTH = 96
FEATURES = 4  # For each band: its level, its change, and its excess over two lengths of the past.
EXCESS_KEPT = (0.7, 0.98)  # From one frame to the next. They forget in 45 ms and in 0.8 s.
SPAN, STRIDE, CHANNELS = 8, 4, 16  # Of the convolution over bands.
CLIPS_PER_STEP = 40
SCENE_CLIPS = 4  # Clips in a row with one background, so that speech also starts after long pauses.
SCENE_FRAMES = SCENE_CLIPS * FRAMES
MISS_COST = 2.0  # Of a frame of speech that is missed, against a false alarm.

State: TypeAlias = tuple[Tensor, Tensor]


def features(power: Tensor) -> Tensor:
    """Turns (clips, frames, bands) into (frames, clips, FEATURES, bands)."""
    level, rise = (x.transpose(0, 1) for x in mel.normalise(power))
    # The bound keeps the step from digital silence as small as any other onset.
    change = (level - functional.pad(level, (0, 0, 0, 0, 1, -1), value=-1) + rise.clamp(max=0.5)).clamp(-1, 1)
    excesses = [torch.from_numpy(lfilter([1], [1, -kept], change.numpy(), axis=0)).float() for kept in EXCESS_KEPT]
    return 2 * torch.stack([level, change, *excesses], 2)


class Network(nn.Module):
    """Turns features into logits: one for each band's share of speech, and last one for speech."""

    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Linear(SPAN * FEATURES, CHANNELS)  # By band and feature.
        self.first = nn.Linear(mel.BANDS // STRIDE * CHANNELS, 128)
        self.second = nn.Linear(128, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH)
        # The last outputs are gains, with which each band's own features reach its share.
        self.head = nn.Linear(2 * WIDTH, mel.BANDS + 1 + FEATURES)

    def forward(self, bands: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            x = bands.to(torch.bfloat16 if self.training else torch.float32).transpose(2, 3).flatten(2)
            x = functional.pad(x, 2 * [(SPAN - STRIDE) // 2 * FEATURES]).unfold(2, SPAN * FEATURES, STRIDE * FEATURES)
            x = self.convolution(x).relu().flatten(2)
            x = self.second(self.first(x).relu()).relu()
            memory, after = self.lstm(x, state)
            shares, speech, gains = self.head(torch.cat([memory, x], 2)).float().split([mel.BANDS, 1, FEATURES], 2)
        for gain, feature in zip(gains.split(1, 2), bands.unbind(2), strict=True):
            shares = shares.addcmul(gain, feature)
        return torch.cat([shares, speech], 2).transpose(0, 1), after


def turn() -> Tensor:
    """Returns which frames of a clip a talker is allowed. The end stays free, or its echo would wrap to the start."""
    frames = torch.arange(FRAMES)
    start = random.randrange(FRAMES - 60) if random.random() < 0.7 else 0
    stop = random.choice((FRAMES, start + random.randint(20, FRAMES)))
    return (start <= frames) & (frames < min(stop, FRAMES - 16))


def whisper(power: Tensor) -> Tensor:
    """Takes away the harmonics and the bass."""
    envelope = functional.avg_pool1d(power, 7, 1, 3) / (1 + (random.uniform(500, 1200) / mel.CENTRES) ** 4)
    return acoustics.add(envelope, envelope)


def talk(voices: Sequence[Recording], rooms: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Returns each voice's band power for a turn, with unit power while it speaks, and the frames in which it does."""
    length = CLIP * random.choice((12, 14, 15, 16, 16, 16, 17, 18, 20)) // 16
    clips = torch.stack([acoustics.excerpt(v.samples, length) for v in voices])
    spoken = acoustics.activity(clips) & torch.stack([turn() for _ in voices])
    # The gate removes each recording's own noise from the pauses.
    gate = functional.interpolate(acoustics.widen(spoken, 2, 4).float()[:, None], length, mode="linear")[:, 0]
    power = acoustics.play(clips * gate, random.choices(rooms, k=len(voices)))
    # Pauses of up to 0.32 s count as speech, and so do 80 ms after each word.
    spoken = ~acoustics.widen(~acoustics.widen(spoken, 0, 20), 15, 0)
    style = random.random()
    if style < 0.03:
        power = whisper(power)
    elif style < 0.07:  # Drawn out, as in song.
        slow = (torch.arange(FRAMES) / random.uniform(1.5, 3.5)).long() + FRAMES // 4
        slow = slow.clamp(max=FRAMES - 1)
        power, spoken = power[:, slow], spoken[:, slow]
    level = power.mean(2).sum(1) / spoken.sum(1).clamp(min=1)
    return power * (spoken.any(1) / (level + mel.SILENCE))[:, None, None], spoken


class Scenes:
    """Mixes talkers with everything that is not speech."""

    def __init__(self, recordings: Sequence[Recording], voices: Sequence[Recording], size: int) -> None:
        self.voices = voices
        self.odds = [1 if v.corpus == SYNTHETIC else min(len(v.samples), 60 * mel.RATE) / (30 * mel.RATE) for v in voices]
        self.rooms = acoustics.rooms(size // 8, -9, 8) + acoustics.rooms(size // 16, 8, 30)
        self.noise = noises.assorted(recordings, 2 * size, self.rooms)
        self.steady = noises.steady(size // 8, self.rooms)
        self.babble = noises.babble(voices, size // 2, acoustics.rooms(size // 16, -12, 0))
        self.speech, self.spoken = torch.zeros(size, FRAMES, mel.BANDS), torch.zeros(size, FRAMES, dtype=torch.bool)
        for start in range(0, size, BATCH):
            self.renew(start)

    def renew(self, start: int) -> None:
        rows = slice(start, start + BATCH)
        self.speech[rows], self.spoken[rows] = talk(random.choices(self.voices, self.odds, k=BATCH), self.rooms)

    def background(self, count: int) -> Tensor:
        """Returns up to five kinds of sound, at about unit power."""
        power = torch.zeros(count, FRAMES, mel.BANDS)
        for bank, share in ((self.noise, 0.8), (self.noise, 0.5), (self.noise, 0.2), (self.babble, 0.22)):
            gain = decibels(-15, 0, count) * chance(share, count) * acoustics.colour(count, 4)
            starts = torch.where(chance(0.2, count), acoustics.uniform(0, FRAMES, count), 0)
            power += draw(bank, count, FRAMES) * gain * (torch.arange(FRAMES)[:, None] >= starts)
        steady = draw(self.steady, count, FRAMES) * acoustics.colour(count, 4)
        power = acoustics.add(power, steady * torch.where(chance(0.7, count), decibels(-18, 5, count), decibels(-60, -18, count)))
        # A filter that fails to remove a noise leaves it in patches.
        patches = acoustics.smooth(count, FRAMES, (FRAMES // 3, 32)) * acoustics.uniform(0, 2, count) * chance(0.1, count)
        # Most recordings are all bass, which hides little speech, so some are made flatter.
        flatten = (power.mean(1, keepdim=True) + 1e-6) ** (acoustics.uniform(-0.8, 0, count) * chance(0.5, count))
        return acoustics.unit(power * flatten * patches.exp())

    def mix(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Returns band power, the share of each band that is speech, and the frames in which somebody speaks."""
        clips = count * SCENE_CLIPS
        speech, spoken = torch.zeros(clips, FRAMES, mel.BANDS), torch.zeros(clips, FRAMES, dtype=torch.bool)
        anyone = chance(0.65, clips)
        for present in (anyone, anyone & chance(0.25, clips)):
            rows = torch.randint(len(self.speech), (clips,))
            speech += self.speech[rows] * (decibels(-8, 0, clips) * present * acoustics.colour(clips, 3))
            spoken |= self.spoken[rows] & present[:, 0]
        speech, spoken = speech.view(count, SCENE_FRAMES, mel.BANDS), spoken.view(count, SCENE_FRAMES)
        noise = self.background(count) * torch.where(chance(0.75, count), decibels(-14, 4, count), decibels(-60, -14, count))
        noise = noise.repeat(1, SCENE_CLIPS, 1)
        power = acoustics.add(speech, noise) * acoustics.mask(speech, noise, 0.2) * acoustics.bandwidth(count)
        # A noise gate, and a track that is silent until its source is found.
        level = power.mean(2, keepdim=True)
        passed = acoustics.widen((level > level.amax(1, keepdim=True) * decibels(-35, -12, count))[..., 0], 0, 4)
        passed |= chance(0.9, count)[:, 0]
        passed &= torch.arange(SCENE_FRAMES) >= (acoustics.uniform(0, 2 * FRAMES, count) * chance(0.25, count))[:, 0]
        share = speech / (speech + noise + mel.SILENCE)
        return power * passed[..., None], share * passed[..., None], spoken & passed


def losses(network: Network, scenes: Scenes) -> Iterator[Tensor]:
    """Yields the cross entropy of one batch of clips after another. Some scenes go on from an earlier one's state."""
    entropy = functional.binary_cross_entropy_with_logits
    state = 2 * (torch.zeros(1, CLIPS_PER_STEP, WIDTH, dtype=torch.bfloat16),)
    while True:
        power, shares, spoken = scenes.mix(CLIPS_PER_STEP)
        kept = torch.rand(CLIPS_PER_STEP, 1) < 0.25
        state = state[0] * kept, state[1] * kept
        for bands, share, said in zip(
            features(power).split(FRAMES), shares.split(FRAMES, 1), spoken.split(FRAMES, 1), strict=True
        ):
            scenes.renew(random.randrange(0, len(scenes.speech), BATCH))
            logits, state = network(bands, state)
            state = state[0].detach(), state[1].detach()
            decision = entropy(logits[..., -1], said.float(), pos_weight=torch.tensor(MISS_COST))
            yield 2 * decision + entropy(logits[..., :-1], share)


def train(recordings: Sequence[Recording], steps: int, work: Path) -> Network:
    voices = [r for r in recordings if (r.folder == "speech" and not r.held_back) or r.name == "laughter"]
    voices += 4 * [r for r in voices if r.name == "laughter"]
    network = Network()
    power, _, spoken = Scenes(recordings, [r for r in recordings if r.held_back], 256).mix(64)

    def judge() -> str:
        said = network(features(power))[0][..., -1] > 0
        return f"missed {1 - said[spoken].float().mean():.2%}, false alarms {said[~spoken].float().mean():.2%}"

    fitting.fit(network, losses(network, Scenes(recordings, voices, 4096)), steps, 0.03, work / "speech.pt", judge)
    return network
