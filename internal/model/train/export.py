"""Writes the weights as package weights reads them, and PyTorch's outputs for the Go tests."""

import json
from pathlib import Path

import soundfile
import torch
from torch import Tensor, nn
from torch.nn import functional

import mel
import noise
import speech
import tracks
import voice
from backend import Backend

MODELS = Path(__file__).parents[1]
TEST_FRAMES = 124


def floats(values: Tensor) -> bytes:
    return values.detach().numpy().astype("<f4").tobytes()


def layer(weight: Tensor, bias: Tensor) -> bytes:
    return weight.detach().bfloat16().view(torch.int16).numpy().astype("<i2").tobytes() + floats(bias)


def affine(norm: nn.BatchNorm1d | nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """Returns the gain and the offset that a batch normalisation comes to."""
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return gain, norm.bias - gain * norm.running_mean


def gates(lstm: nn.LSTM) -> tuple[Tensor, Tensor]:
    """Returns the layer that takes an LSTM's last output and then its input."""
    parts = dict(lstm.named_parameters())
    return torch.cat([parts["weight_hh_l0"], parts["weight_ih_l0"]], 1), parts["bias_hh_l0"] + parts["bias_ih_l0"]


def padded(linear: nn.Linear) -> tuple[Tensor, Tensor]:
    """Returns a layer with as many more outputs as the kernels need."""
    padding = -len(linear.bias) % 16
    return functional.pad(linear.weight, (0, 0, 0, padding)), functional.pad(linear.bias, (0, padding))


def test_voice(number: int) -> Tensor:
    """Returns the start of one of the project's test voices, as the Go tests hear it."""
    samples, _ = soundfile.read(MODELS.parents[1] / f"testdata/voices/{number + 1}.flac", dtype="float32")
    return torch.from_numpy(samples[: TEST_FRAMES * mel.HOP])


def test_power(number: int) -> Tensor:
    return mel.band_power(test_voice(number)[None])


def write_expected(package: str, **outputs: Tensor) -> None:
    rounded = {name: [round(v, 4) for v in values.flatten().tolist()] for name, values in outputs.items()}
    path = MODELS / package / "testdata/pytorch.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(rounded) + "\n")


def write_speech(network: speech.Network) -> None:
    layers = [
        (network.convolution.weight, network.convolution.bias),
        (network.first.weight, network.first.bias),
        (network.second.weight, network.second.bias),
        gates(network.lstm),
        padded(network.head),
    ]
    (MODELS / "speech/weights.bin").write_bytes(b"".join(layer(*pair) for pair in layers))
    power = test_power(0)
    outputs = network(speech.features(power))[0][0].sigmoid()
    write_expected("mel", frames=(power[0, ::20] + mel.SILENCE).log())
    write_expected("speech", probabilities=outputs[:, -1], shares=outputs[::20, :-1])


def write_noise(network: noise.Network) -> None:
    layers = [padded(network.convolution), padded(network.merge), gates(network.lstm)]
    layers += [padded(linear) for linear in network.decoders.modules() if isinstance(linear, nn.Linear)]
    (MODELS / "noise/weights.bin").write_bytes(b"".join(layer(*pair) for pair in layers))
    features = tracks.describe(test_voice(0), test_voice(0) + test_voice(1))
    gains = network(functional.pad(features[:, None].expand(-1, 2, -1, -1), 6 * [0] + [noise.MOST_LAG, 0]))[0]
    write_expected("noise", prompt=gains[::60, 0], patient=gains[::60, 1])


def write_voice(network: voice.Network, backend: Backend) -> None:
    parts = []
    for stage in (m for m in network.modules() if isinstance(m, voice.Convolution)):
        gain, offset = affine(stage.norm)
        parts.append(layer(gain[:, None] * stage.linear.weight, offset))
    gain, offset = affine(network.pooled_norm)
    weight = (network.embed.weight * gain).bfloat16().float()
    # The bias makes up for what rounding does to the average input.
    assert network.pooled_norm.running_mean is not None
    average = network.pooled_norm.running_mean
    parts.append(layer(weight, network.embed(gain * average + offset) - weight @ average))
    parts.append(layer(backend.projection, backend.offset))
    attention = network.head_attention
    parts += [floats(values) for values in (attention.weight, attention.bias, backend.between(), backend.logs.exp())]
    (MODELS / "voice/weights.bin").write_bytes(b"".join(parts))

    embeddings = network(torch.cat([test_power(0), test_power(2)]))
    seconds = torch.full((2,), TEST_FRAMES * mel.FRAME_SECONDS)
    ratio = backend.compare(backend.sessions(embeddings, seconds, torch.arange(2)), torch.tensor([[0, 1]]))
    write_expected("voice", vector=backend.vector(embeddings, seconds)[0], ratio=ratio)
