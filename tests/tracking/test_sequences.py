import shutil
import time

import numpy as np
import pytest

from aeroexp import resources
from aeroexp.errors import UserError
from aeroexp.resources import Resources
from aeroexp.tasks.tracking import usage
from aeroexp.tasks.tracking.augmentation import SeaShake
from aeroexp.tasks.tracking.datasets.folders import SequenceFolder
from aeroexp.tasks.tracking.datasets.synthetic import SeaSynthetic
from aeroexp.tasks.tracking.geometry import centre_error, overlap
from aeroexp.tasks.tracking.sequences import Target
from tests.boundary import Checked


def keep_lines(folder, chosen):
    path = folder / "groundtruth_rect.txt"
    path.write_text("\n".join(path.read_text().splitlines()[chosen]))


def assert_boxes_fit_frames(sequence, spotter):
    found = np.array([spotter.update(frame) for frame in sequence.frames()])
    assert found.shape == sequence.targets[0].boxes.shape
    assert centre_error(found, sequence.targets[0].boxes).max() < 0.8


def test_frames_and_videos_at_any_depth_among_clutter(make_sequence, spotter):
    folder = make_sequence("船 a,b")
    make_sequence("boats/clip", video=True)
    for name in ("img/.DS_Store", "img/._frame1.png", "img/Thumbs.db", "._groundtruth_rect.txt"):
        (folder / name).write_text("junk")
    dataset = SequenceFolder(folder.parent)
    assert dataset.problems() == []
    assert len(dataset.files()) == 24 + 1 + 2
    assert [sequence.name for sequence in dataset.sequences()] == ["clip", "船 a,b"]
    for sequence in dataset.sequences() + SequenceFolder(folder).sequences():
        assert_boxes_fit_frames(sequence, spotter)


def test_several_box_files_are_several_targets_of_one_unit(make_sequence):
    folder = make_sequence(frames=3)
    for number in (2, 3):
        shutil.copy(folder / "groundtruth_rect.txt", folder / f"groundtruth_rect.{number}.txt")
    (folder / "groundtruth_rect.txt").write_text("")
    splits = SequenceFolder(folder).splits()
    assert splits.to_numpy().tolist() == [[f"square-{n}", "test", "square"] for n in (2, 3)]


def test_a_mot_target_is_tracked_from_where_it_appears(make_sequence, still):
    folder = make_sequence(frames=4)
    (folder / "groundtruth_rect.txt").unlink()
    (folder / "gt").mkdir()
    (folder / "gt" / "gt.txt").write_text("2,5,1,1,9,9,1,1,1\n3,5,1,1,9,9,1,1,1\n")
    dataset = SequenceFolder(folder)
    rows = Checked(dataset.task).evaluate(still, dataset, None, "test")
    assert rows["frame"].tolist() == [1, 2, 3]
    np.testing.assert_array_equal(rows["overlap"], [1, 1, np.nan])


def test_counts_that_disagree_and_bad_images_are_all_named(make_sequence):
    keep_lines(short := make_sequence("short", 5), slice(4))
    broken = make_sequence("broken", 5)
    for name in ("frame2.png", "frame4.png"):
        (broken / "img" / name).write_text("junk")
    first, second, third = SequenceFolder(short.parent).problems()
    assert "frame2.png" in first and "frame4.png" in second
    assert "short has 5 frames but 4 boxes" in third


@pytest.mark.parametrize(
    ("video", "first_number", "lines", "frames"),
    [
        (False, 1, slice(2, 6), (3, 6)),  # as David: boxes for the range alone
        (False, 1, slice(None), (3, 6)),  # as Tiger1: boxes for every frame
        (False, 247, slice(None), (247, 250)),  # as BlurCar1: the files start late
        (True, 1, slice(2, 6), (3, 6)),
    ],
)
def test_frame_ranges(make_sequence, spotter, video, first_number, lines, frames):
    keep_lines(folder := make_sequence("a", 8, video, first_number), lines)
    [sequence] = SequenceFolder(folder, frame_ranges={"a": frames}).sequences()
    assert len(sequence) == 4
    assert_boxes_fit_frames(sequence, spotter)


def test_footage_without_boxes_does_not_drop_out_silently(make_sequence):
    make_sequence("good", 2)
    folder = make_sequence("bad", 2)
    (folder / "groundtruth_rect.txt").rename(folder / "labels.txt")
    with pytest.raises(UserError, match="bad has frames but no groundtruth"):
        SequenceFolder(folder.parent).sequences()
    assert len(SequenceFolder(folder.parent, only=("good",)).sequences()) == 1


def test_validation_sequences_leave_the_test(make_sequence):
    make_sequence("first", 2)
    root = make_sequence("second", 2).parent
    assert SequenceFolder(root, validation=("second",)).splits()["part"].tolist() == ["val", "test"]
    with pytest.raises(UserError, match="Did you mean 'second'"):
        SequenceFolder(root, validation=("secnd",)).splits()


@pytest.mark.parametrize(
    ("across", "up", "group"), [(1.1, 1.1, "slow"), (1.4, 1.4, "fast"), (0.6, 1, "aspect")]
)
def test_scale_groups_go_by_the_change_in_30_frames(across, up, group):
    sizes = 50 * np.array([across, up]) ** (np.arange(100)[:, None] / 30)
    assert Target("a", np.hstack([sizes * 0, sizes])).scale_group == group


def test_shake_moves_boxes_with_the_pixels_within_its_bounds(make_sequence, spotter):
    [sequence] = SequenceFolder(make_sequence(frames=60)).sequences()
    shaken = SeaShake().apply(sequence)
    assert_boxes_fit_frames(shaken, spotter)
    np.testing.assert_array_equal(next(shaken.frames()), next(sequence.frames()))
    np.testing.assert_array_equal(shaken.targets[0].boxes[:, 2:], sequence.targets[0].boxes[:, 2:])
    motions = SeaShake().motions("a", 2000, 101, 101)
    assert 7.9 < np.abs(motions @ [50, 50, 1] - 50).max() <= 8.08
    assert 2.9 < np.degrees(np.arcsin(np.abs(motions[:, 0, 1]))).max() <= 3
    assert not np.array_equal(motions, SeaShake(seed=1).motions("a", 2000, 101, 101))


def test_generated_boxes_fit_their_masks_and_groups():
    for sequence in SeaSynthetic(videos=6, frames=40).sequences():
        [target] = sequence.targets
        assert sequence.name.startswith(target.scale_group)
        rows, columns = np.nonzero(sequence.mask(39))
        box = np.array([columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1])
        assert overlap(box, target.boxes[39]) > 0.85
    np.testing.assert_array_equal(next(sequence.frames()), next(sequence.frames()))


@pytest.mark.parametrize(("threads", "workers"), [(1, 1), (1, 2), (1, 5), (3, 3)])
def test_reading_ahead_keeps_the_order_and_stays_a_few_items_ahead(threads, workers):
    read, pauses = [], np.random.default_rng(workers).uniform(0, 0.002, 60)

    def slowly(number):
        time.sleep(pauses[number])
        read.append(number)
        return number

    with resources.using(Resources(threads=threads, workers=workers)):
        for turn, number in enumerate(resources.read_ahead(slowly, range(60))):
            assert number == turn and max(read) < turn + 12
        assert sorted(read) == list(range(60))
        read.clear()
        for turn, number in enumerate(resources.in_background(map(slowly, range(60)))):
            assert number == turn and max(read) < turn + 12
    assert read == list(range(60))


def test_frames_that_are_cut_short_are_all_named_before_a_run(make_sequence):
    folder = make_sequence()
    for name, kept in (("frame3.png", 100), ("frame9.png", 0)):
        (folder / "img" / name).write_bytes((folder / "img" / name).read_bytes()[:kept])
    first, second = SequenceFolder(folder).problems()[:2]
    assert "frame3.png" in first and "frame9.png" in second


def test_a_frame_that_is_damaged_inside_is_named_when_it_is_read(make_sequence):
    frame = (folder := make_sequence()) / "img" / "frame5.png"
    frame.write_bytes(frame.read_bytes()[:60] + frame.read_bytes()[-12:])
    with pytest.raises(UserError, match=r"frame5\.png"):
        usage.inspect(SequenceFolder(folder))
