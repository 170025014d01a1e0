import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from aeroexp.errors import UserError
from aeroexp.io import decoding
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
        "10,5\t20\t30\t40\n11\t21\t31\t41\n",
        '"10,5",20,30,40\n11,21,31,41\n',
        "10.500 20.000 30.000 40.000\n11.000 21.000 31.000 41.000\n",
        "1.050E+01;20;30;40\n11;21;31;41\n",
        "Height;Width;Top;Left\n40;30;20;10,5\n41;31;21;11\n",
        "9.5,19,39.5,19,39.5,59,9.5,59\n25,20,41,39,25,61,10,39\n",  # VOT counts from 0
        "9.5,19,39.5,19,39.5,59,9.5,59\n10,20,31,41\n",
        "x1,x2,x3,x4,y1,y2,y3,y4\n9.5,39.5,39.5,9.5,19,19,59,59\n25,41,25,10,20,39,61,39\n",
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
        ("10,5,20,5,30,5,40,5\n", "point for decimals"),
        ("10,5 120,5 130,5 140\n", "line 1"),
        ("1,195,1,214,1,034,1,081\n", "thousands"),
        ("198;214;34;81\n1.195;214;34;81\n", "line 2: 1.195 may be a decimal or 1195"),
        ("1.195,214,34,81\n", "may be a decimal"),
        ("12.195\t214\t34\t81\n", "may be a decimal"),
        ('"1,195",214,34,81\n', "may be a decimal"),
        ("1,5;2;3;4\n1.5;2;3;4\n", "line 2.*one decimal mark"),
        ("cx,cy,w,h\n1,2,3,4\n", "top left corner"),
        ("x,y,w,h,visible\n1,2,3,4,0\n", "columns"),
        ("1\n1,2,3,4\n2\n0\n1\n", "box 3: VOT's code 2"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "line 1"),
    ],
)
def test_a_bad_line_is_named(saved, text, cause):
    with pytest.raises(UserError, match=f"boxes.txt.*{cause}"):
        read_boxes(saved(text))


@pytest.mark.parametrize(
    "line",
    [
        "1.195;1.214;34,5;81",
        "1,195;1,214;34.5;81",
        "1.195,0\t1.214,0\t34,5\t81",
        '"1,195","1,214",34.5,81',
        '1.195,1.214,"34,5",81',
        "1 195;1 214;34,5;81",
        "1 195\t1 214\t34.5\t81",
        "1\u00a0195 1\u202f214 34.5 81",
        "1'195,1\u2019214,34.5,81",
        "1\u066c195;1\u066c214;34\u066b5;81",
    ],
)
def test_thousands_are_read_where_the_file_shows_its_decimal_mark(saved, line):
    assert read_boxes(saved(line)).tolist() == [[1194, 1213, 34.5, 81]]


def test_a_vot_mask_gives_the_box_around_its_pixels(saved):
    boxes = read_boxes(saved("m10,20,4,3,5,2,2,1,2\nm0,0,0,0,0\n0\n"))
    np.testing.assert_array_equal(boxes, [[11, 21, 2, 2], ABSENT, ABSENT])


def test_mot_columns_go_by_their_header_and_do_not_slip(saved):
    text = "id;frame;bb_left;bb_top;bb_width;bb_height;conf;x;y;z\n7;1;1.195;2;3,5;4;1;-1;-1;-1\n"
    assert read_mot(saved(text))[7].tolist() == [[1194, 1, 3.5, 4]]
    with pytest.raises(UserError, match="thousands"):
        read_mot(saved("1,7,995,2,3,4,1,1,1\n2,7,1,195,2,3,4,1,1,1\n"))


def test_another_encoding_is_named(saved):
    with pytest.raises(UserError, match="UTF-8"):
        read_boxes(saved("1,2,3,4", "utf-16"))


@example([(0.195, 2, 3, 4)])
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
    monkeypatch.setattr(decoding, "MAX_PIXELS", 1000)
    with pytest.raises(UserError, match="over the limit"):
        next(read_frames(path))
