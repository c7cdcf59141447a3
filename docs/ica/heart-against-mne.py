#!/usr/bin/env python3
"""Adds simulated pulses to real EEG, and scores demix ica --remove heart beside MNE's find_bads_ecg.

  heart-against-mne.py DEMIX eeglab-sample.edf [SEEDS]

It needs MNE and scikit-learn. "beat" is how far the mean beat falls within 50 ms of its spike. "all" is how far
the pulse lies above everything that is left of it or done to the EEG. Both are in dB above 1 Hz, and more is better.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import mne
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

mne.set_log_level("error")
demix, recording = sys.argv[1:3]
seeds = int(sys.argv[3]) if len(sys.argv) > 3 else 3

MONTAGES = {
    30: "FPz F3 Fz F4 FC5 FC1 FC2 FC6 T7 C3 C4 Cz T8 CP5 CP1 CP2 CP6 P7 P3 Pz P4 P8 PO7 PO3 POz PO4 PO8 O1 Oz O2",
    19: "FPz F3 Fz F4 FC5 FC6 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 Oz O2",
    8: "FPz F3 F4 T7 T8 Pz O1 O2",
    4: "F3 F4 T7 T8",
}
# Channels, samples per second, beats per minute, the gaps' relative deviation, and the largest spike in microvolts.
CASES = [
    (30, 128, 70, 0.04, 40),
    (30, 256, 55, 0.05, 40),
    (30, 250, 95, 0.03, 15),
    (19, 500, 65, 0.04, 60),
    (19, 200, 130, 0.03, 30),
    (19, 256, 80, 0.2, 50),
    (8, 250, 45, 0.05, 60),
    (8, 128, 75, 0.04, 25),
    (4, 256, 70, 0.04, 60),
    (4, 200, 100, 0.04, 120),
]
# The waves P, Q, R, S and T at 60 beats a minute: time and deviation in seconds, and the dipole.
WAVES: list[tuple[float, float, list[float]]] = [
    (-0.17, 0.025, [0.12, 0.04, 0]),
    (-0.025, 0.009, [-0.08, -0.15, -0.05]),
    (0, 0.011, [1, 0, 0]),
    (0.028, 0.011, [-0.21, 0.25, -0.14]),
    (0.27, 0.05, [0.22, 0.03, 0.1]),
]
PLACES = {name.lower(): at for name, at in mne.channels.make_standard_montage("standard_1020").get_positions()["ch_pos"].items()}


def heart(rng: np.random.Generator, times: Array, per_minute: float, variability: float) -> tuple[Array, Array]:
    """Returns a dipole (samples, 3) and its beats' times. Breathing sways their gaps and sizes."""
    dipole, beats, at = np.zeros((len(times), 3)), [], 0.5
    while at < times[-1] - 1:
        breath, near = np.sin(1.6 * at), abs(times - at) < 0.6
        size = 1 + 0.08 * breath + 0.03 * rng.normal()
        for delay, width, direction in WAVES:
            middle = at + delay * ((60 / per_minute) ** 0.5 if width > 0.02 else 1)
            dipole[near] += size * np.outer(np.exp(-(((times[near] - middle) / width) ** 2) / 2), direction)
        beats.append(at)
        at += 60 / per_minute * max(0.5, 1 + 0.06 * breath + variability * rng.normal())
    return dipole, np.array(beats)


def by_demix(x: Array, names: list[str], rate: int) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "in.csv"), x, "%.3f", ",", header=",".join(names), comments="")
        command = [demix, "ica", f"{folder}/in.csv", "-o", folder, "--rate", str(rate), "--remove", "heart"]
        subprocess.run(command, check=True, capture_output=True)
        return np.loadtxt(Path(folder, "cleaned.csv"), delimiter=",", skiprows=1)


def by_mne(x: Array, names: list[str], rate: int) -> Array:
    raw = mne.io.RawArray(1e-6 * x.T, mne.create_info(names, rate, ["ecg" if name == "ECG" else "eeg" for name in names]))
    copy = raw.copy().filter(1, None, picks="all")
    ica = mne.preprocessing.ICA(method="fastica", random_state=0).fit(copy, decim=max(1, rate // 128))
    return 1e6 * ica.apply(raw, exclude=ica.find_bads_ecg(copy)[0]).get_data().T


def score(pulse: Array, left: Array, beats: Array, rate: int) -> Array:
    around = np.round(beats * rate).astype(int)[:, None] + np.arange(-rate // 20, rate // 20 + 1)
    filtered = [mne.filter.filter_data(x.T, rate, 1, None).T for x in (pulse, left)]
    before, after = (np.array([(x[around].mean(0) ** 2).sum(), (x**2).sum()]) for x in filtered)
    return 10 * np.log10(before / after)


def trial(
    rng: np.random.Generator, channels: int, rate: int, per_minute: float, variability: float, height: float
) -> list[Array]:
    names = MONTAGES[channels].split()
    raw = mne.io.read_raw(recording, preload=True).pick(names).resample(rate)
    eeg, (dipole, beats) = 1e6 * raw.get_data().T, heart(rng, raw.times, per_minute, variability)
    places = np.array([PLACES[name.lower()] - PLACES["cz"] for name in names])
    pulse = dipole @ np.linalg.qr(rng.normal(size=(3, 3)))[0] @ places.T
    pulse *= height / abs(pulse).max()
    ecg = dipole @ np.array([760, 400, -220]) + rng.normal(0, 15, len(eeg)) + 200 * np.sin(1.6 * raw.times)
    x, labels = np.c_[eeg + pulse, ecg], [*names, "ECG"]
    results = by_demix(x, labels, rate), by_demix(x[:, :-1], names, rate), by_mne(x, labels, rate)
    return [score(pulse, cleaned[:, :channels] - eeg, beats, rate) for cleaned in results]


scores = np.array([trial(np.random.default_rng([seed, n]), *case) for seed in range(seeds) for n, case in enumerate(CASES)])
for side, own in zip(["demix", "demix without the ECG", "MNE"], scores.swapaxes(0, 1), strict=True):
    beat, whole = np.median(own, axis=0)
    missed, behind = (own[:, 0] < 1).sum(), (own < scores[:, 2] - 0.05).sum(0)
    print(f"{side}: beat {beat:.1f}, all {whole:.1f}; under 1 dB on {missed}, behind MNE on {behind} of {len(own)}")
