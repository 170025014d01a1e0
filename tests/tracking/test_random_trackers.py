import random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from aeroexp.seeding import seed_everything, seeded
from aeroexp.tasks.tracking.datasets.base import SequenceDataset
from aeroexp.tasks.tracking.sequences import Sequence, Target
from tests.boundary import Checked

BOX = ["x", "y", "w", "h"]


def draw():
    """A number from each global generator."""
    opencv = cv2.randu(np.empty(1), 0, 1).item()
    return [random.random(), np.random.normal(), torch.rand(1).item(), opencv]  # noqa: NPY002


class Jitter:
    def init(self, frame, box):
        draw()

    def update(self, frame):
        return np.add(draw(), 10 + frame[0, 0, 0])


class Explained(Jitter):
    def explain(self, frame, box, mask):
        return {"drawn": sum(draw())}


class Videos(SequenceDataset):
    def __init__(self, names="a", **settings):
        super().__init__(tre_starts=3, **settings)
        self.names = names

    def sequences(self):
        frames, boxes = np.zeros((50, 32, 32, 3), np.uint8), np.full((50, 4), 10.0)
        return [
            Sequence(video, frames.__iter__, tuple(Target(name, boxes) for name in video))
            for video in self.names.split()
        ]


def evaluated(dataset, method=None, seed=0, augmentation=None):
    seed_everything(seed)
    for part in ("val", "test"):
        rows = Checked(dataset.task).evaluate(method or Jitter(), dataset, augmentation, part)
    return rows.query("frame > 0")


def one_pass(*arguments, **settings):
    rows = evaluated(*arguments, **settings).query("item == 'a' and protocol == 'ope'")
    return rows[BOX].to_numpy()


@pytest.mark.parametrize(
    ("dataset", "method"),
    [
        (Videos(protocols=("tre", "sre")), Jitter()),
        (Videos("b a"), Jitter()),
        (Videos("ba"), Jitter()),
        (Videos("b a", validation=("b",)), Jitter()),
        (Videos(), Explained()),
    ],
)
def test_other_work_does_not_change_a_trial(dataset, method):
    np.testing.assert_array_equal(one_pass(dataset, method), one_pass(Videos()))


def test_seeds_targets_trials_and_frames_draw_differently():
    assert (one_pass(Videos(), seed=1) != one_pass(Videos())).all()
    rows = evaluated(Videos("ab", protocols=("sre",)))
    assert (rows[BOX].nunique() > 0.99 * len(rows)).all()


def test_an_augmentation_that_draws_shows_every_trial_the_same_frames():
    def apply(sequence, condition):
        gain = 20 * random.random()
        frames = (frame + np.uint8(gain * abs(sum(draw()))) for frame in sequence.frames())
        return Sequence(sequence.name, frames.__iter__, sequence.targets)

    noise = SimpleNamespace(conditions=["noise"], apply=apply)
    busy = one_pass(Videos("b a", protocols=("sre",)), Explained(), augmentation=noise)
    np.testing.assert_array_equal(busy, one_pass(Videos(), augmentation=noise))


def test_a_tracker_that_seeds_itself_keeps_its_stream():
    class Fixed(Jitter):
        def init(self, frame, box):
            seed_everything(7)

    found = one_pass(Videos(protocols=("sre",)), Fixed(), seed=3)
    seed_everything(7)
    np.testing.assert_array_equal(found[:, :3], np.add([draw()[:3] for _ in found], 10))


def test_a_seeded_block_repeats_and_gives_the_callers_states_back():
    def around(name, seed):
        seed_everything(seed)
        draw()
        with seeded(name):
            inside = draw()
        return inside, draw()

    assert around("a", 0)[0] == around("a", 1)[0] != around("b", 0)[0]
    assert around("a", 0)[1] == around("b", 0)[1]
    seed_everything(0)
    assert [draw(), draw()][1][:3] == around("a", 0)[1][:3]
