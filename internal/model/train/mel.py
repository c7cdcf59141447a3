"""The front end, as package mel computes it at 16 kHz."""

import math

import torch
from torch import Tensor

RATE = 16000
WINDOW = 512
HOP = 256
FRAME_SECONDS = HOP / RATE
BANDS = 64
LOWEST, HIGHEST = 60.0, 7600.0  # Hz.
SILENCE = 1e-20  # The power of a band that holds nothing.
PEAK_DECAY = 0.05  # Nepers of power a frame: 14 dB a second.
DEPTH = 14.0  # How far below the peak a band can read, in nepers of power: 61 dB.


def band_edges() -> Tensor:
    """Returns BANDS + 2 frequencies. Band b rises from edge b, peaks at b + 1 and ends at b + 2."""
    low, high = torch.log1p(torch.tensor([LOWEST, HIGHEST], dtype=torch.float64) / 700).tolist()
    return 700 * torch.expm1(torch.linspace(low, high, BANDS + 2, dtype=torch.float64))


def filterbank(size: int = WINDOW) -> Tensor:
    """Returns each triangle's mean height over each bin, shaped (bins, bands)."""
    edges, width = band_edges(), RATE / size
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    borders = (torch.arange(size // 2 + 2)[:, None] - 0.5) * width
    rising = (borders.clamp(low, peak) - low) ** 2 / (2 * (peak - low))
    falling = (high - borders.clamp(peak, high)) ** 2 / (2 * (high - peak))
    return ((rising - falling).diff(dim=0) / width).float()


CENTRES = band_edges()[1:-1].float()
FILTERBANK = filterbank()
TAPER = torch.hann_window(WINDOW)
# A row for each real and each imaginary part. The scale makes the bands add up to the mean square.
PART_WEIGHTS = FILTERBANK.repeat_interleave(2, 0) * 2 / (WINDOW * TAPER.square().sum())


def band_power(samples: Tensor) -> Tensor:
    """Turns (..., samples) into (..., frames, bands). Frame i ends with sample (i + 1) * HOP."""
    frames = torch.nn.functional.pad(samples, (WINDOW - HOP, 0)).unfold(-1, WINDOW, HOP)
    parts = torch.view_as_real(torch.fft.rfft(frames * TAPER)).flatten(-2)
    return parts.square_() @ PART_WEIGHTS


def normalise(power: Tensor) -> tuple[Tensor, Tensor]:
    """Returns log power against a decaying peak of the loudest band, from -1 to 1, and each frame's rise of that peak."""
    logs, lowest = (power + SILENCE).log(), math.log(SILENCE) + DEPTH
    decay = PEAK_DECAY * torch.arange(power.shape[-2])[:, None]
    peak = ((logs.amax(-1, keepdim=True) + decay).cummax(-2).values - decay).clamp(min=lowest)
    rise = peak.diff(dim=-2, prepend=torch.full_like(peak[..., :1, :], lowest))
    return (logs - peak).clamp_(min=-DEPTH).mul_(2 / DEPTH).add_(1), rise * (2 / DEPTH)
