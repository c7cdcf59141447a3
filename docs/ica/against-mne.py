#!/usr/bin/env python3
"""Times demix ica side by side with MNE, and compares the likelihoods of their Infomax fits.

  against-mne.py DEMIX RECORDING.edf [ROUNDS]

It needs MNE and scikit-learn. MNE is timed after a first run, so its imports do not count. demix is timed
as a whole process, which also writes its files. The runs alternate, and each time is the median.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray
from scipy.integrate import quad
from scipy.optimize import minimize_scalar

Array = NDArray[np.float64]

mne.set_log_level("error")
demix, recording = sys.argv[1:3]
rounds = int(sys.argv[3]) if len(sys.argv) > 3 else 9


def high_passed() -> tuple[mne.io.BaseRaw, mne.io.BaseRaw]:
    raw = mne.io.read_raw(recording, preload=True)
    return raw, raw.copy().filter(1, None)


def clean_by_mne(seed: int) -> None:
    raw, copy = high_passed()
    mne.preprocessing.ICA(method="fastica", random_state=seed, max_iter=1000).fit(copy).apply(raw, exclude=[0])


def infomax_by_mne(seed: int) -> Array:
    ica = mne.preprocessing.ICA(method="infomax", fit_params={"extended": True}, random_state=seed).fit(fitted)
    return ica.unmixing_matrix_ @ ica.pca_components_


def by_demix(*flags: str) -> Callable[[int], Array]:
    def run(seed: int) -> Array:
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([demix, "ica", recording, "-o", out, "--seed", str(seed), *flags], check=True, capture_output=True)
            rows = [line.split(",")[1:] for line in Path(out, "mixing.csv").read_text().splitlines()]
        return np.linalg.pinv(np.array(rows[1:], float))

    return run


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def compare(name: str, rounds: int, **sides: Callable[[int], Any]) -> dict[str, list[Any]]:
    times: dict[str, list[Array]] = {side: [] for side in sides}
    results: dict[str, list[Any]] = {side: [] for side in sides}
    for seed in range(rounds):
        for side, run in sides.items():
            start = np.array([time.perf_counter(), cpu_seconds()])
            results[side].append(run(seed))
            times[side].append([time.perf_counter(), cpu_seconds()] - start)
    theirs, ours = (np.median(t, axis=0) for t in times.values())
    for i, clock in enumerate(["wall", "CPU"]):
        print(f"{name}, {clock}: MNE {theirs[i]:.3f} s, demix {ours[i]:.3f} s, {theirs[i] / ours[i]:.1f} times faster")
    return results


def log_cosh(y: Array) -> Array:
    return np.logaddexp(y, -y) - np.log(2)


def least_cost(y: Array, sign: int) -> float:
    """Returns a component's negative log likelihood at its best scale, under a peaked (1) or a flat (-1) density."""
    area = quad(lambda x: np.exp(-x * x / 2 - sign * log_cosh(x)), -30, 30)[0]
    return minimize_scalar(lambda a: a * a / 2 + sign * log_cosh(a * y).mean() + np.log(area / a), bounds=(0.2, 4)).fun


def log_likelihood(unmixing: Array) -> float:
    """Per sample of MNE's own filtered data, with the best scale and density for each component."""
    components = unmixing @ (1e6 * fitted.get_data())
    deviations = components.std(axis=1, keepdims=True)
    total = np.linalg.slogdet(unmixing / deviations)[1]
    for y in (components - components.mean(axis=1, keepdims=True)) / deviations:
        total -= min(least_cost(y, 1), least_cost(y, -1))
    return total


fitted = high_passed()[1]
clean_by_mne(0)
compare("Whole job", rounds, MNE=clean_by_mne, demix=by_demix("--remove", "blinks"))
infomax = compare("Infomax", min(rounds, 5), MNE=infomax_by_mne, demix=by_demix("--method", "infomax", "--remove", "1"))
for side, fits in infomax.items():
    print(f"Log-likelihood, {side}:", " ".join(f"{log_likelihood(w):.4f}" for w in fits))
