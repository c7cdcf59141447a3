import numpy as np
import pytest
from helpers import RATE, RING, command, flags, read, with_echo, write

import demix


def assert_as_command(folder, samples, **options):
    out, rttm = folder / "out", folder / "turns.rttm"
    command("separate", write(folder / "mix.wav", samples), "-o", out, "--rttm", rttm, *flags(options))
    result = demix.separate(samples, RATE, **options)
    if options.get("denoise"):
        np.testing.assert_array_equal(result.background, read(out / "background.wav")[:, 0])
        assert result.background.any()
        (out / "background.wav").unlink()
    assert sorted(result.names) == sorted(path.stem for path in out.glob("*.wav"))
    assert result.tracks.dtype == np.float32
    assert result.tracks.std() > 1e-3
    np.testing.assert_array_equal(result.tracks, np.hstack([read(out / f"{name}.wav") for name in result.names]))
    lines = [line.split() for line in rttm.read_text().splitlines()]
    want = [(line[7], float(line[3]), round(float(line[3]) + float(line[4]), 3)) for line in lines]
    assert [(speaker.replace(" ", "_"), start, end) for speaker, start, end in result.turns] == want
    return result


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sources": 2, "postfilter": True, "channels": "4,1,2"},
        {"engine": "iva", "window": "10s", "channels": "1,3"},
        {"denoise": 12},
        {"denoise": True, "channels": 2},
        {"track": "foreground"},
        {"track": 2, "out_rate": 22050},
    ],
    ids=str,
)
def test_tracks_and_turns_are_the_commands(tmp_path, mix, options):
    assert_as_command(tmp_path, mix, **options)


def test_voices_name_the_tracks(tmp_path, mix, voices):
    result = assert_as_command(tmp_path, mix, voices=voices)
    assert result.turns[0].speaker == "Zoë Ann"
    assert {turn.speaker for turn in result.turns} == {"Zoë Ann", "Ben"}


def test_a_name_picks_a_track(tmp_path, mix, voices):
    assert assert_as_command(tmp_path, mix, voices=voices, track="ben").names == ["Ben"]


def test_a_late_reference_is_cancelled_as_the_command_does(tmp_path, mix):
    assert_as_command(tmp_path, with_echo(mix, -800), reference=5)


def test_a_desks_mix_is_left_out_with_a_note(tmp_path, mix):
    result = assert_as_command(tmp_path, np.hstack([mix.mean(1, keepdims=True), mix]))
    assert "separated channels 2-5" in result.notes[0]


def test_turns_can_be_corrected_and_given_back(tmp_path, mix):
    turns = [("Mary Ann", 0, 4), ("Ben", 4, 12), ("Mary Ann", 9, 12)]
    rttm = tmp_path / "given.rttm"
    rttm.write_text("".join(f"SPEAKER mix 1 {a} {b - a} <NA> <NA> {who} <NA> <NA>\n" for who, a, b in turns))
    from_file, result = assert_as_command(tmp_path, mix, turns=rttm), demix.separate(mix, RATE, turns=turns)
    np.testing.assert_array_equal(result.tracks, from_file.tracks)
    first = result.turns[0]
    assert first.speaker == "Mary Ann"
    assert np.corrcoef(result.clip(first), mix[round(first.start * RATE) : round(first.end * RATE), 0])[0, 1] > 0.7


def test_a_geometry_gives_azimuths(mix):
    result = demix.separate(mix, RATE, geometry=RING)
    assert result.azimuths == [pytest.approx(40, abs=3), pytest.approx(200, abs=3), None, None]
    directions = [event for event in result.events if event.kind == "direction"]
    assert len(directions) > 100
    assert all(abs(event.azimuth - (40, 200)[event.track]) < 10 for event in directions)
    assert not result.notes


def test_a_wrong_geometry_gets_a_note(mix):
    assert "geometry" in demix.separate(mix[:, [1, 0, 2, 3]], RATE, geometry=RING).notes[0]


def test_a_room_is_saved_unless_it_is_another_file(tmp_path, mix):
    room, other = tmp_path / "room", tmp_path / "letter"
    demix.separate(mix, RATE, room=room)
    assert demix.separate(mix[4 * RATE : 9 * RATE], RATE, room=room).turns[0].speaker == "track-2"
    other.write_text("Dear Ben")
    with pytest.raises(ValueError, match="not a room file"):
        demix.separate(mix, RATE, room=other)
    assert other.read_text() == "Dear Ben"
    assert sorted(tmp_path.iterdir()) == [other, room]


@pytest.mark.parametrize(
    ("change", "options", "error", "message"),
    [
        (np.transpose, {}, ValueError, "transposed"),
        (lambda x: x[:0], {}, ValueError, "no audio"),
        (lambda x: x * 32768, {}, ValueError, "full scale"),
        (lambda x: x[None], {}, ValueError, "shape"),
        (lambda x: x[:, [0, 0]], {}, ValueError, "same audio"),
        (lambda x: x.astype(complex), {}, TypeError, "complex"),
        (np.array, {"source": 2}, TypeError, "'source'"),
        (np.array, {"sources": 2.5}, ValueError, "whole number"),
        (np.array, {"track": "Ben"}, ValueError, "no track"),
        (np.array, {"sources": 9}, ValueError, "1 to 8"),
        (np.array, {"channels": [0, 1]}, ValueError, "channels 1 to 4"),
        (np.array, {"track": 3, "sources": 2}, ValueError, "no track 3"),
        (np.array, {"geometry": np.transpose(RING)}, ValueError, "each axis"),
        (np.array, {"geometry": "respeeker"}, ValueError, "respeaker-usb"),
        (np.array, {"voices": "no such folder"}, OSError, "folder of clips"),
        (np.array, {"room": "a\0b"}, ValueError, "null"),
        (np.array, {"turns": [("Ben", 60, 70)]}, ValueError, "recording ends"),
    ],
)
def test_bad_input_names_the_cause(mix, change, options, error, message):
    with pytest.raises(error, match=message):
        demix.separate(change(mix[:RATE]), RATE, **options)
