import itertools
import sys
import threading
import time

import psutil
import pytest
import torch

import lookonce
from lookonce.models import threads
from lookonce.training.learner import Learner


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU OpenMP")
def test_spare_threads_outnumber_the_processors_only_while_the_machine_is_busy(monkeypatch):
    def others_seconds(_):
        taken[0] += load
        return taken[0], next(clock)

    def openmp_threads():
        return psutil.Process().num_threads() - threading.active_count()

    load, taken, clock = 0, [0], itertools.count()
    monkeypatch.setattr(threads, "_others_seconds", others_seconds)
    monkeypatch.setattr(threads, "allowed_processors", lambda: set(range(4)))
    with threads.using_threads(2), threads.sharing_the_processor():
        with threads.using_threads(1):  # as while a backbone runs
            before, load = openmp_threads(), 3
            assert eventually(lambda: openmp_threads() >= before + 3)
        load = 2  # which leaves us our two cores
        assert eventually(lambda: openmp_threads() <= before)


@pytest.mark.parametrize(("length", "counts"), [({"time": 600}, [2, 1]), ({"epochs": 1}, [2])])
def test_a_timed_run_gives_up_a_thread_and_one_by_epochs_does_not(shapes, small_cfg, monkeypatch, length, counts):
    def follow(status):
        seen.append(torch.get_num_threads())
        if status.step == 3:
            load[0] = 1
            assert eventually(lambda: looks.count(1) > 2)
        if status.step == 6:
            cancel.set()

    load, looks, seen, cancel = [0], [], [], threading.Event()
    monkeypatch.setattr(threads, "_others_seconds", lambda _: looks.append(load[0]) or (sum(looks), len(looks)))
    monkeypatch.setattr(threads, "allowed_processors", lambda: {0, 1})
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    with threads.using_threads(2), pytest.raises(lookonce.Cancelled):
        lookonce.train(shapes, small_cfg, progress=False, on_progress=follow, cancel=cancel, **length)
    assert list(dict.fromkeys(seen)) == counts


def test_training_keeps_to_a_quota_and_restores_the_thread_count(shapes, small_cfg, monkeypatch):
    step, seen = Learner.step, set()
    monkeypatch.setattr(threads, "usable_cores", lambda: 1)
    monkeypatch.setattr(Learner, "step", lambda *arguments: seen.add(torch.get_num_threads()) or step(*arguments))
    with threads.using_threads(3):
        lookonce.train(shapes, small_cfg, epochs=1, progress=False)
        assert (seen, torch.get_num_threads()) == ({1}, 3)
