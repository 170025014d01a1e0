"""Image files as cameras and programs really save them."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image, ImageOps

import aeroexp
from aeroexp.io.images import fit_ranges, read_image, read_mask, write_image
from aeroexp.io.video import read_frames, write_video
from aeroexp.seeding import rng_for
from aeroexp.tasks.matching.datasets.folder import PairFolder

GBK = os.fsdecode("飞机".encode("gbk"))


def texture(*name, shape=(40, 64)):
    smooth = cv2.GaussianBlur(rng_for(*name).random(shape), (0, 0), 1.5)
    return cv2.normalize(smooth, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def thermal(image, base=7900, counts=160):
    return np.rint(base + image / 255 * counts).astype(np.uint16)


GREY = texture("grey")
COLOUR = np.dstack([texture(band) for band in "rgb"])


def read_alone(path):
    return read_image(path, fit_ranges([path]))


@pytest.mark.parametrize("top", [255, 4095, 65535])
@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.ppm"])
def test_data_that_fills_a_usual_range_looks_as_it_was_saved(tmp_path, name, top):
    cv2.imwrite(tmp_path / name, np.rint(COLOUR[..., ::-1] * (top / 255)).astype(np.uint16))
    assert np.array_equal(read_alone(tmp_path / name), COLOUR)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a: None,
        lambda a: a.__setitem__((5, 7), 65535),
        lambda a: a.__setitem__((slice(20, 23), slice(30, 33)), 65535),
        lambda a: a.__setitem__((slice(None), 9), 0),
        lambda a: a.__setitem__((0, slice(None)), np.arange(64) * 1000),
    ],
    ids=["clean", "hot pixel", "hot cluster", "dead column", "telemetry row"],
)
def test_a_thermal_sliver_is_stretched_whatever_its_defects(tmp_path, spoil):
    spoil(values := thermal(GREY, counts=255))
    cv2.imwrite(tmp_path / "a.png", values)
    assert np.median(abs(read_alone(tmp_path / "a.png")[..., 0] - GREY.astype(int))) <= 8


@pytest.mark.parametrize("odd", [1.02, -9999, np.nan, np.inf, -3.4e38])
@pytest.mark.parametrize("offset", [0, 290])
def test_one_odd_value_does_not_flatten_a_float_image(tmp_path, odd, offset):
    values = np.float32(offset + GREY / 255)
    values[:, :2] = odd
    tifffile.imwrite(tmp_path / "a.tif", values, compression="lzw")
    kept = GREY[:, 2:].astype(float)
    expected = (kept - kept.min()) * 255 / np.ptp(kept) if offset else kept
    assert abs(read_image(tmp_path / "a.tif")[:, 2:, 0] - expected).max() <= 8


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_a_tiffs_bands_are_read_as_rgb_or_refused_by_name(tmp_path, dtype, planes):
    scale = {"uint8": 1, "uint16": 257, "float32": 1 / 255}[dtype]
    bands = (np.dstack([COLOUR, GREY]) * float(scale)).astype(dtype)
    bands, path = np.moveaxis(bands, 2, 0 if planes == "separate" else 2), tmp_path / "a.tif"
    for extra in ("unspecified", "unassalpha"):
        tifffile.imwrite(path, bands, photometric="rgb", planarconfig=planes, extrasamples=[extra])
        assert np.array_equal(read_image(path), COLOUR)
    tifffile.imwrite(
        path, bands, photometric="minisblack", planarconfig=planes, extrasamples=[0] * 3
    )
    with pytest.raises(aeroexp.UserError, match="4 bands"):
        read_image(path)
    tifffile.imwrite(path, np.stack([GREY] * 2), photometric="minisblack")
    with pytest.raises(aeroexp.UserError, match="stack of pages"):
        read_image(path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_format_is_turned_as_pillow_turns_a_png(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(GREY).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as image:
        upright = np.array(ImageOps.exif_transpose(image), int)
    images = [Image.fromarray(GREY).convert(mode) for mode in ("L", "RGB", "RGBA", "CMYK", "P")]
    deep = Image.fromarray(GREY.astype(np.uint16) * 257)
    files = [(image, "b.tif") for image in (*images, deep)] + [
        (deep, "b.png"),
        (images[1], "b.jpg"),
    ]
    for image, name in files:
        image.save(tmp_path / name, exif=exif, **({"quality": 100} if "jpg" in name else {}))
        assert abs(read_image(tmp_path / name)[..., 0] - upright).max() <= 2, (image.mode, name)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.tif", "a.gif"])
def test_a_drawing_on_a_transparent_ground_stays_visible(tmp_path, name):
    stroke = cv2.circle(np.zeros((32, 32), np.uint8), (16, 16), 9, 255, 3)
    for ink, expected in ((0, 255 - stroke), (255, stroke)):
        drawing = Image.fromarray(np.dstack([np.full_like(stroke, ink)] * 3 + [stroke]))
        drawing.save(tmp_path / name, **({"lossless": True} if "webp" in name else {}))
        assert np.array_equal(read_image(tmp_path / name)[..., 1], expected)
    assert np.array_equal(read_mask(tmp_path / name), stroke > 0)


def test_a_dataset_has_one_scale_without_its_test_part_and_the_model_keeps_it(own, cli):
    shutil.rmtree("images")
    levels = {"cold": 7900, "hot": 8300}
    for part, number, label in (
        (p, n, k) for p in ("train", "test") for n in range(4) for k in levels
    ):
        path = Path(f"images/{part}/{label}/{number}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        hotter = 5000 * (part == "test" and label == "hot" and number == 0)
        cv2.imwrite(path, thermal(texture(part, number, label), levels[label] + hotter))
    run = aeroexp.run(own)
    assert run.metrics["accuracy"] == 1
    assert "scaled from 7900 to 8460 (uint16)" in run.record.summary.description
    written = cli("predict", run.run_id, "images/test/cold/1.png")[1].strip()
    expected = run.predictions.set_index("item").loc["test/cold/1.png", "score/hot"]
    assert pd.read_csv(written)["score/hot"][0] == pytest.approx(expected)


def test_a_model_of_8_bit_images_refuses_a_thermal_one(own, cli):
    cv2.imwrite("new.png", thermal(GREY))
    assert "training had no such image" in cli("predict", aeroexp.run(own).run_id, "new.png")[1]


@pytest.mark.parametrize("form", ["frames", "video"])
def test_a_thermal_sequence_is_tracked_as_its_8_bit_copy_is(project, form):
    frames = np.stack([texture("ground", shape=(96, 160)) // 3] * 20)
    for number, frame in enumerate(frames):
        frame[30:54, 20 + 3 * number :][:, :24] = 128 + texture("target", shape=(24, 24)) // 2
        write_image(Path(f"plain/{number}.png"), frame)
    deep = thermal(frames)
    deep[:, 3, 3] = 65535
    Path("deep").mkdir()
    if form == "video":
        options = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
        codec = cv2.VideoWriter.fourcc(*"FFV1")
        video = cv2.VideoWriter("deep/a.mkv", cv2.CAP_FFMPEG, codec, 10, (160, 96), options)
        list(map(video.write, deep))
        video.release()
    for number, frame in enumerate(deep if form == "frames" else []):
        cv2.imwrite(f"deep/{number}.png", frame)
    boxes = "".join(f"{21 + 3 * number},31,24,24\n" for number in range(20))
    for folder in ("plain", "deep"):
        Path(folder, "groundtruth_rect.txt").write_text(boxes)
    runs = aeroexp.sweep(["dataset=sequence_folder", "dataset.root=plain,deep", "method=kcf"])
    assert runs[1].metrics["success_auc"] > runs[0].metrics["success_auc"] - 0.02 > 0.8
    assert "scaled: deep from 7900 to 8060" in runs[1].record.summary.description


@pytest.mark.parametrize(("apart", "scale"), [(0, "7900 to 8060"), (3000, "each scene's own")])
def test_thermal_pairs_share_a_scale_unless_it_would_flatten_some(tmp_path, apart, scale):
    (tmp_path / "infrared").mkdir()
    for number in range(6):
        write_image(tmp_path / f"visible/{number}.png", texture(number))
        cv2.imwrite(
            tmp_path / f"infrared/{number}.png", thermal(texture(number), 7900 + apart * number)
        )
    dataset = PairFolder(root=tmp_path, patch_size=16, patches=1)
    assert scale in dataset.describe()
    for query in dataset.queries(dataset.items("test")):
        assert abs(query.infrared - query.visible.astype(int)).max() <= 1


def test_names_that_are_not_utf_8_are_read(own, cli):
    os.rename("images/red/0.png", f"images/red/{GBK}.png")  # noqa: PTH104
    Path("images/green").rename(f"images/{GBK}")
    run = aeroexp.run(own)
    assert set(run.predictions["label"]) == {"red", "%B7ɻ%FA"}
    assert len(pd.read_csv(cli("predict", run.run_id, "images")[1].strip())) == 32

    write_video(Path("clip.mp4"), [COLOUR] * 5)
    Path(f"videos/{GBK}").mkdir(parents=True)
    Path("clip.mp4").rename(f"videos/{GBK}/{GBK}.mp4")
    Path(f"videos/{GBK}/groundtruth_rect.txt").write_text("9,9,20,20\n" * 5)
    assert len(list(read_frames(Path(f"videos/{GBK}/{GBK}.mp4")))) == 5
    tracked = aeroexp.run(["dataset=sequence_folder", "dataset.root=videos", "method=kcf"])
    assert tracked.metrics["precision_at_20"] == 1
    assert "not UTF-8" in cli("run", *own, f"dataset.root=videos/{GBK}")[1]


@pytest.mark.parametrize(
    "dataset", ["image_folder", "caltech101", "voc2007", "pair_folder", "sequence_folder"]
)
def test_an_archive_is_called_one(project, cli, dataset):
    Path("data.zip").write_bytes(b"PK\3\4")
    method = {"pair_folder": "ncc", "sequence_folder": "kcf"}.get(dataset, "kmeans")
    output = cli("run", f"dataset={dataset}", "dataset.root=data.zip", f"method={method}")[1]
    assert "is an archive. Unpack it" in output
