"""Turns the voice network's embeddings into calibrated likelihood ratios. voice/evidence.go explains the model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

import acoustics
import mel
import voice
from acoustics import BATCH, CLIP, FRAMES
from recordings import SYNTHETIC, Recording

DIMENSIONS = 96
VENUES = 6  # Rooms in which each held-back speaker is heard.
SHRINKAGE = 0.3  # How much of the within-speaker covariance is taken to be the same in all directions.
# A trial's side is some pieces of some frames each. It has fewer if the speech runs out, and None is all of it.
SIDES = ((1, 32), (1, 62), (1, 124), (1, 250), (1, None), (4, 62), (99, 124))


class Backend(nn.Module):
    """A projection from the training speakers, and seven numbers that held-back speakers decide."""

    def __init__(self, embeddings: Tensor) -> None:
        """embeddings is shaped (speakers, segments, EMBEDDING)."""
        super().__init__()
        centres = embeddings.mean(1)
        within = (embeddings - centres[:, None]).flatten(0, 1).T.cov()
        within = torch.lerp(within, within.diag().mean() * torch.eye(len(within)), SHRINKAGE)
        whiten = torch.linalg.inv(torch.linalg.cholesky(within))
        variances, axes = torch.linalg.eigh(whiten @ centres.T.cov() @ whiten.T)
        self.variances: Tensor = variances.flip(0)[:DIMENSIONS]
        self.projection: Tensor = axes.flip(1)[:, :DIMENSIONS].T @ whiten
        self.offset = -self.projection @ centres.mean(0)
        self.between_logs = nn.Parameter(torch.zeros(2))  # Of a factor and a power.
        # As in voice/network.go: session, segment, secondOfSound, shrinkSeconds and trust.
        self.logs = nn.Parameter(torch.tensor([0.5, 0.2, 2.0, 1.0, 0.5]).log())

    def between(self) -> Tensor:
        factor, power = self.between_logs.exp()
        return factor * self.variances**power

    def vector(self, embeddings: Tensor, seconds: Tensor) -> Tensor:
        return (embeddings @ self.projection.T + self.offset) * (1 + self.logs[3].exp() / seconds[:, None]).sqrt()

    def sessions(self, embeddings: Tensor, seconds: Tensor, sets: Tensor) -> Tensor:
        """Returns the evidence of each numbered set of segments: its sum, and last its precision."""
        session, segment, second = self.logs[:3].exp()
        each = functional.pad(self.vector(embeddings, seconds), (0, 1), value=1) / (segment + second / seconds[:, None])
        total = torch.zeros(int(sets.max()) + 1, DIMENSIONS + 1).index_add(0, sets, each)
        return total / (1 + session * total[:, -1:])

    def log_likelihood(self, evidence: Tensor) -> Tensor:
        ratio = 1 + self.between() * evidence[:, -1:]
        return (self.between() * evidence[:, :-1].square() / ratio - ratio.log()).sum(1) / 2 * self.logs[4].exp()

    def compare(self, sessions: Tensor, pairs: Tensor) -> Tensor:
        return self.log_likelihood(sessions[pairs].sum(1)) - self.log_likelihood(sessions)[pairs].sum(1)


@dataclass
class Trials:
    embeddings: Tensor  # For each segment, as are seconds and sets.
    seconds: Tensor
    sets: Tensor
    sides: Tensor  # For each set, its place in SIDES.
    pairs: Tensor  # Of sets.
    same: Tensor

    def scores(self, backend: Backend) -> Tensor:
        return backend.compare(backend.sessions(self.embeddings, self.seconds, self.sets), self.pairs)


def training_embeddings(network: voice.Network, speakers: Sequence[Recording], conditions: voice.Conditions) -> Tensor:
    """Returns eight segments of 2 s for each speaker, at the true speed and at one other."""
    found, leak = [], torch.zeros(1)
    for speaker in speakers:
        for length in (CLIP, random.choice(voice.LENGTHS[1:])):
            clips = torch.stack([acoustics.excerpt(speaker.samples, length) for _ in range(BATCH)])
            power = voice.crop(*voice.speak(clips, random.choices(conditions.rooms, k=BATCH)), torch.arange(BATCH), 124)
            found.append(network(conditions.disturb(power, leak) * voice.microphones(BATCH)))
        leak = power
    return torch.stack(found)


def heard(samples: Tensor, rt60: float, conditions: voice.Conditions, leaks: Tensor) -> Tensor:
    """Returns the band power of up to 33 s of samples, without their pauses, from one seat in a room."""
    clips = functional.pad(samples.float(), (0, -len(samples) % CLIP)).view(-1, CLIP)[:8]
    power, spoken = voice.speak(clips, [acoustics.room(random.uniform(-8, 10), rt60)] * len(clips))
    power = conditions.disturb(power, acoustics.draw(leaks, len(clips), FRAMES))
    return power[torch.arange(FRAMES) < spoken[:, None]]


def trials(network: voice.Network, speakers: Sequence[Recording], conditions: voice.Conditions) -> Trials:
    """Pairs the first half of each speaker's recording with second halves.

    The same person is always in another room, at another microphone. Another person is always in the same room,
    at the same microphone, and from the same corpus.
    """
    leaks, _ = voice.speak(torch.stack([acoustics.excerpt(s.samples, CLIP) for s in speakers]), conditions.rooms[: len(speakers)])
    corpora = sorted({s.corpus for s in speakers})
    embeddings, seconds, sets = [], [], []
    labels: list[tuple[int, ...]] = []
    for venue in range(VENUES):
        rt60, microphone = 0.2 + 0.1 * venue, voice.microphones(1)[0]
        for who, speaker in enumerate(speakers):
            for half, samples in enumerate(speaker.samples.chunk(2)):
                power = heard(samples, rt60, conditions, leaks) * microphone
                for side, (count, frames) in enumerate(SIDES):
                    length = min(frames or len(power), len(power)) // 2 * 2
                    pieces = power.unfold(0, length, length).transpose(1, 2)
                    pieces = pieces[torch.randperm(len(pieces))[:count]]
                    embeddings.append(network(pieces))
                    seconds += [length * mel.FRAME_SECONDS] * len(pieces)
                    sets += [len(labels)] * len(pieces)
                    labels.append((venue, who, corpora.index(speaker.corpus), half, side))
    venues, whos, sources, halves, sides = torch.tensor(labels).T
    same = whos[:, None] == whos
    usable = (halves[:, None] < halves) & (sources[:, None] == sources) & (same != (venues[:, None] == venues))
    pairs = (usable & (torch.rand(usable.shape) < torch.where(same, 0.25, 0.08))).nonzero()
    return Trials(torch.cat(embeddings), torch.tensor(seconds), torch.tensor(sets), sides, pairs, same[*pairs.T])


def cost(scores: Tensor, same: Tensor) -> Tensor:
    """Returns Cllr, in bits: 0 for perfect ratios, and 1 for ratios that say nothing."""
    return (functional.softplus(-scores[same]).mean() + functional.softplus(scores[~same]).mean()) / (2 * 0.693147)


def calibrate(backend: Backend, tests: Trials) -> None:
    """Minimises Cllr, and prints it for each length of speech."""
    optimiser = torch.optim.LBFGS(backend.parameters(), max_iter=40, line_search_fn="strong_wolfe")
    start = backend.logs.detach().clone()

    def loss() -> Tensor:
        optimiser.zero_grad()
        # The weak prior holds any number that the trials leave open.
        total = cost(tests.scores(backend), tests.same) + 1e-4 * (backend.logs - start).square().sum()
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)
    backend.requires_grad_(False)
    scores = tests.scores(backend)
    print(f"all trials: Cllr {cost(scores, tests.same):.3f}")
    for side, shape in enumerate(SIDES):
        chosen = (tests.sides[tests.pairs] == side).all(1)
        these, same = scores[chosen], tests.same[chosen]
        print(
            f"pieces and frames {shape}: Cllr {cost(these, same):.3f}, equal error rate "
            f"{voice.equal_error_rate(these, same):.1%}, medians {these[same].median():.1f} and {these[~same].median():.1f}"
        )


def fit(network: voice.Network, recordings: Sequence[Recording]) -> Backend:
    conditions = voice.Conditions(recordings, 512)
    speakers = [r for r in recordings if r.folder == "speech" and r.corpus != SYNTHETIC]
    with torch.no_grad():
        backend = Backend(training_embeddings(network, [s for s in speakers if not s.held_back], conditions))
        tests = trials(network, [s for s in speakers if s.held_back], conditions)
    calibrate(backend, tests)
    return backend
