import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroexp.errors import UserError
from aeroexp.io import images
from aeroexp.io.boxes import format_boxes, read_boxes, read_mot
from aeroexp.io.video import frame_count, frame_rate, frame_size, read_frames, write_video

BOXES = [[9.5, 19, 30, 40], [10, 20, 31, 41]]
ABSENT = [np.nan] * 4


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "boxes.txt").write_bytes(text.encode(encoding))
        return tmp_path / "boxes.txt"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30,40\n11,21,31,41",
        "10.5\t20\t30\t40\n11\t21\t31\t41\n",
        " 10.5  20 30 40 \n11,21,31,41\n",
        "10.5, 20, 30, 40,\n11, 21, 31, 41,\n",
        "\ufeff10.5,20,30,40\r\n11,21,31,41\r\n\r\n \r\n",
        "10.5,20,30,40\r\r\n11,21,31,41\r\r\n",
        'x,y,w,h\n"10.5","20","30","40"\n1.1e1,21,31,41\n,,,\n',
        "10,5;20;30;40\n11;21;31;41\n",
        "10.5,20,40.5,20,40.5,60,10.5,60\n26,21,42,40,26,62,11,40\n",
    ],
)
def test_files_as_people_save_them_give_the_same_boxes(saved, text):
    np.testing.assert_array_equal(read_boxes(saved(text)), BOXES)


@pytest.mark.parametrize(
    "line", ["NaN,NaN,NaN,NaN", "nan", "0,0,0,0", ",,,", "5,5,-1,3", "1,2,inf,4"]
)
def test_an_absent_target_keeps_its_line(saved, line):
    boxes = read_boxes(saved(f"10.5,20,30,40\n{line}\n11,21,31,41\n"))
    np.testing.assert_array_equal(boxes, [BOXES[0], ABSENT, BOXES[1]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4\n1,2,3\n", "box 2: found 3"),
        ("1,2,3,4\n1,two,3,4\n", "line 2"),
        ("1,5\t2,5\t3,5\t4,5\n", "point for decimals"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "line 1"),
    ],
)
def test_a_bad_line_is_named(saved, text, cause):
    with pytest.raises(UserError, match=f"boxes.txt.*{cause}"):
        read_boxes(saved(text))


def test_another_encoding_is_named(saved):
    with pytest.raises(UserError, match="UTF-8"):
        read_boxes(saved("1,2,3,4", "utf-16"))


@given(st.lists(st.tuples(*[st.floats(-1e4, 1e4)] * 2, *[st.floats(0.01, 1e4)] * 2), min_size=1))
def test_written_boxes_read_back(tmp_path_factory, boxes):
    path, boxes = tmp_path_factory.mktemp("boxes") / "a.txt", np.array([*boxes, ABSENT])
    path.write_text(format_boxes(boxes))
    np.testing.assert_allclose(read_boxes(path), boxes, atol=1e-4)


def test_mot_gives_a_track_for_each_identity(saved):
    path = saved("2,7,10.5,20,30,40,1,1,1\n3,7,11,21,31,41,1,1,1\n1,8,1,1,5,5,0,7,1\n")
    tracks = read_mot(path, frames=4)
    assert list(tracks) == [7]
    np.testing.assert_array_equal(tracks[7], [ABSENT, *BOXES, ABSENT])
    with pytest.raises(UserError, match="frame 3, but there are 2"):
        read_mot(path, frames=2)


def test_a_video_keeps_its_colours_count_size_and_rate(tmp_path):
    path = tmp_path / "海 a,b" / "clip.MP4"
    write_video(path, [np.full((32, 48, 3), (200, 100, 20), np.uint8)] * 7, rate=10)
    assert (frame_count(path), frame_size(path), frame_rate(path)) == (7, (48, 32), 10)
    np.testing.assert_allclose(np.mean(list(read_frames(path)), (0, 1, 2)), (200, 100, 20), atol=6)


def test_a_bad_or_oversized_video_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "clip.mp4"
    path.write_text("not a video")
    with pytest.raises(UserError, match=r"clip\.mp4: it is damaged"):
        frame_count(path)
    write_video(path, np.zeros((2, 32, 48, 3), np.uint8))
    monkeypatch.setattr(images, "MAX_PIXELS", 1000)
    with pytest.raises(UserError, match="over the limit"):
        next(read_frames(path))
