import json
import pickle

import numpy as np
import pytest
from helpers import RATE, RING, command, flags, read, with_echo, write

import demix


def stream(samples, frames, **options):
    """Returns the aligned tracks, and the events."""
    with demix.Separator(rate=RATE, mics=samples.shape[1], **options) as s:
        blocks, events = [], []
        for at in range(0, len(samples), frames):
            blocks.append(s.process(samples[at : at + frames]))
            events += s.events()
        return np.vstack([*blocks, s.flush()])[s.latency :], events + s.events()


@pytest.mark.parametrize(
    ("frames", "options"),
    [
        (160, {"geometry": "respeaker-usb"}),
        (100_000, {"sources": 2, "delay": "32ms"}),
        (333, {"reference": 5, "track": "foreground"}),
    ],
    ids=str,
)
def test_tracks_and_events_are_the_commands(tmp_path, mix, frames, options):
    samples, log = with_echo(mix, 800) if "reference" in options else mix, tmp_path / "events"
    command("replay", write(tmp_path / "mix.wav", samples), "-o", tmp_path / "out", "--events", log, *flags(options))
    tracks, events = stream(samples, frames, **options)
    np.testing.assert_array_equal(tracks, np.hstack([read(path) for path in sorted(tmp_path.glob("out/*.wav"))]))
    want = [
        (e["time"], e["event"], e["track"] - 1, e.get("azimuth"))
        for e in map(json.loads, log.read_text().splitlines())
        if "track" in e
    ]
    assert want
    assert sorted((e.time, e.kind, e.track, e.azimuth) for e in events if e.track is not None and e.kind != "turn") == sorted(
        want
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x / 2**15,
        lambda x: (x / 2**15).astype(">f4"),
        lambda x: (x / 2**15).astype(np.longdouble),
        lambda x: np.asfortranarray(x / 2**15, np.float32),
        lambda x: np.float32(x[::-1, ::-1] / 2**15)[::-1, ::-1],
        lambda x: np.frombuffer(b"." + np.float32(x / 2**15).tobytes(), np.float32, offset=1).reshape(x.shape),
        lambda x: np.asfortranarray(x, np.int16),
        lambda x: (x << 16).astype(np.int32),
        lambda x: (x >> 8).astype(np.int8),
        lambda x: ((x >> 8) + 128).astype(np.uint8),
        lambda x: ((x << 16) + 2**31).astype(np.uint32),
        lambda x: (x + 2**15).astype(">u2"),
        lambda x: x << 48,
        lambda x: x << 8,
        lambda x: x.tolist(),
    ],
)
def test_any_array_gives_the_same_tracks(mix, change):
    whole = np.round(mix[:RATE] * 2**7).astype(np.int64) << 8  # Every type holds it exactly.
    want, _ = stream(np.float32(whole / 2**15), RATE)
    with demix.Separator(RATE, 4) as s:
        np.testing.assert_array_equal(s.process(change(whole))[s.latency :], want[: -s.latency])
    assert want.any()


def test_one_microphone_is_denoised_as_the_command_does(tmp_path, mix):
    command("replay", write(tmp_path / "mix.wav", mix[:, :1]), "-o", tmp_path / "out", "--denoise")
    with demix.Separator(RATE, 1, denoise=True, background=True) as s:
        tracks = np.vstack([s.process(mix[:, 0]), s.flush()])[s.latency :]
        np.testing.assert_array_equal(tracks, np.hstack([read(tmp_path / f"out/{track.name}.wav") for track in s.stats()]))
    assert tracks.any(0).tolist() == [True, True]


def test_directions_and_faults_come_as_they_happen(mix):
    failing = mix.copy()
    failing[2 * RATE :, 2] = 0
    with demix.Separator(RATE, 4, geometry=np.array(RING), live=False) as s:
        s.process(failing[: 7 * RATE])
        events, stats = s.events(), s.stats()
    assert [(e.channel, e.text) for e in events if e.kind == "fault_start"] == [(2, "silent")]
    last = [e for e in events if e.kind == "direction"][-1]
    assert (last.speaker, last.azimuth) == ("track-2", pytest.approx(200, abs=5))
    assert [(t.speaking, t.azimuth is None) for t in stats] == [(False, False), (True, False), (False, True), (False, True)]


def test_a_wrong_geometry_gets_one_note_before_the_end(mix):
    _, events = stream(mix[:, [1, 0, 2, 3]], 1600, geometry=RING)
    assert [("geometry" in e.text, e.time < 10) for e in events if e.kind == "note"] == [(True, True)]


def test_a_room_keeps_peoples_tracks(tmp_path, mix, voices):
    def first_speaker(s):
        s.process(mix[4 * RATE : 9 * RATE])
        return next(e.track for e in s.events() if e.kind == "speech_start"), s.stats()[1].name

    with demix.Separator(RATE, 4, room=tmp_path / "a") as s:
        s.process(mix)
        s.save_room(tmp_path / "b")
        with pytest.raises(ValueError, match="before the first block"):
            s.load_room(tmp_path / "b")
    with demix.Separator(RATE, 4, room=tmp_path / "a") as s:
        assert first_speaker(s) == (1, "track-2")
    with demix.Separator(RATE, 4, voices=voices) as s:
        with pytest.raises(OSError, match="no such file"):
            s.load_room(tmp_path / "c")
        s.load_room(tmp_path / "b")
        assert first_speaker(s) == (1, "Ben")


def test_misuse_is_an_error(mix):
    s = demix.Separator(RATE, 4)
    assert s.process(mix[:0]).shape == (0, 4)
    with pytest.raises(ValueError, match="transposed"):
        s.process(mix[:160].T)
    with pytest.raises(ValueError, match="3 channels"):
        s.process(mix[:160, :3])
    with pytest.raises(TypeError, match="another process"):
        pickle.dumps(s)
    s.flush()
    with pytest.raises(ValueError, match="has ended"):
        s.process(mix[:160])
    s.close()
    s.close()
    with pytest.raises(ValueError, match="closed"):
        s.process(mix[:160])
    for rate in (0, 100, 16000.5, 2**32 + RATE):
        with pytest.raises(ValueError, match="Hz"):
            demix.Separator(rate, 4)
