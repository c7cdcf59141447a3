"""Streams that keep only some of the sound."""

import json

import numpy as np
import pytest
from helpers import RATE, ROOT, command, flags, read, write

import demix


def test_a_named_person_and_the_noise_are_the_commands(tmp_path, mix, voices):
    options = {"voices": voices, "track": "ben", "denoise": 12}
    command("replay", write(tmp_path / "mix.wav", mix), "-o", tmp_path / "out", *flags(options))
    with demix.Separator(RATE, 4, background=True, **options) as s:
        tracks = np.vstack([s.process(mix), s.flush()])[s.latency :]
        names = [track.name for track in s.stats()]
    assert names == ["Ben", "background"]
    np.testing.assert_array_equal(tracks, np.hstack([read(tmp_path / f"out/{name}.wav") for name in names]))
    other = slice(5 * RATE // 2, 4 * RATE)
    assert 20 * np.log10(tracks[other, 0].std() / mix[other, 0].std()) < -25


def test_background_events_are_the_commands(tmp_path):
    command("mix", ROOT / "testdata/voices/4.flac", "-o", tmp_path / "scene", "--mics", 4, "--spacing", 0.045)
    television = np.pad(read(tmp_path / "scene/mix.wav")[: 16 * RATE], ((0, 15 * RATE), (0, 0)))
    television += np.random.default_rng(1).normal(0, 1e-4, television.shape).astype(np.float32)
    log = tmp_path / "events"
    command("replay", write(tmp_path / "mix.wav", television), "--track", "foreground", "-o", tmp_path / "out", "--events", log)
    lines = map(json.loads, log.read_text().splitlines())
    want = [(e["event"], e["time"], e["track"] - 1) for e in lines if e["event"].startswith("background")]
    assert [kind for kind, *_ in want] == ["background_start", "background_end"]
    with demix.Separator(RATE, 4, track="foreground") as s:
        got = []
        for block in np.split(television, 31):
            s.process(block)
            got += [(e.kind, e.time, e.track) for e in s.events() if e.kind.startswith("background")]
    assert got == want


@pytest.mark.parametrize(
    ("mics", "options", "words"),
    [
        (1, {}, "denoising needs only one"),
        (1, {"denoise": False}, "denoising needs only one"),
        (2, {"denoise": 61}, "up to 60"),
        (2, {"denoise": "much"}, "decibels"),
        (2, {"background": True}, "only with denoise"),
    ],
    ids=str,
)
def test_what_cannot_be_denoised_is_refused(mics, options, words):
    with pytest.raises(ValueError, match=words):
        demix.Separator(RATE, mics, **options)
