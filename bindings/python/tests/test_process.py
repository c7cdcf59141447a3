"""Signals, threads and forks."""

import signal
import time

import numpy as np
import pytest
from helpers import python

FORKS = """
import multiprocessing, numpy as np, demix

def work(_):
    try:
        return demix.Separator(16000, 2).process(np.zeros((4000, 2))).shape
    except RuntimeError as error:
        return str(error)

for _ in range(2):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(*pool.map(work, [0]))
    kept = demix.Separator(16000, 2)
print(work(0))
"""

# A second thread can tell of the call only if that has released the GIL.
INTERRUPTED = """
import signal, sys, threading, numpy as np, demix

signal.signal(signal.SIGINT, signal.default_int_handler)
samples = np.tile(np.load(sys.argv[1]), (100, 1))
call = {"separate": lambda x: demix.separate(x, 16000), "process": lambda x: demix.Separator(16000, 4).process(x)}[sys.argv[2]]
threading.Timer(0.2, print, ["busy"], {"flush": True}).start()
try:
    call(samples)
except KeyboardInterrupt:
    call(samples[:16000])
    print("stopped")
"""


def test_a_child_works_before_the_first_use_and_is_refused_after_it():
    with python(FORKS) as child:
        try:
            before, after, parent = child.communicate(timeout=60)[0].splitlines()
        finally:
            child.kill()
    assert before == parent == "(4000, 2)"
    assert "forked" in after
    assert "spawn" in after


@pytest.mark.parametrize("call", ["separate", "process"])
def test_ctrl_c_stops_a_long_call(tmp_path, mix, call):
    np.save(tmp_path / "mix.npy", mix)
    with python(INTERRUPTED, tmp_path / "mix.npy", call) as child:
        assert child.stdout.readline() == "busy\n"
        time.sleep(0.1)
        child.send_signal(signal.SIGINT)
        assert child.stdout.read() == "stopped\n"
