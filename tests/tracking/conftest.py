import numpy as np
import pytest

from aeroexp.io.boxes import format_boxes
from aeroexp.io.images import write_image
from aeroexp.io.video import write_video


class Spotter:
    """A perfect tracker of the white square."""

    def init(self, frame, box):
        pass

    def update(self, frame):
        rows, columns = np.nonzero(frame[..., 0] > 160)
        return columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1


class Still:
    def init(self, frame, box):
        self.box = box

    def update(self, frame):
        return self.box


@pytest.fixture
def spotter():
    return Spotter()


@pytest.fixture
def still():
    return Still()


@pytest.fixture
def make_sequence(tmp_path):
    """Writes a white square that moves a pixel a frame, under `tmp_path/data`."""

    def make(name="square", frames=24, video=False, first_number=1):
        folder = tmp_path / "data" / name
        boxes = np.array([[8 + number, 24, 16, 16] for number in range(frames)])
        images = np.full((frames, 64, 128, 3), 40, np.uint8)
        for image, (x, y, w, h) in zip(images, boxes, strict=True):
            image[y : y + h, x : x + w] = 255
        if video:
            write_video(folder / "clip.mp4", images)
        else:
            for number, image in enumerate(images, first_number):
                write_image(folder / "img" / f"frame{number}.png", image)
        (folder / "groundtruth_rect.txt").write_text(format_boxes(boxes))
        return folder

    return make
