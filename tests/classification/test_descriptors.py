import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from aeroexp.tasks.classification.methods.ssim_buckets.ssim import Ssim
from aeroexp.vision import sift
from aeroexp.vision.hog import cell_histograms, hog
from aeroexp.vision.kmeans import kmeans
from aeroexp.vision.neighbours import nearest_neighbours


def plain_cells(image, cell, bins, gamma, signed):
    dy, dx = (2 * g[1:-1, 1:-1] for g in np.gradient(np.pad((image / 255) ** gamma, 1, "edge")))
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    dy, dx = dy[: rows * cell, : columns * cell], dx[: rows * cell, : columns * cell]
    position = np.arctan2(dy, dx) / (2 * np.pi if signed else np.pi) % 1 * bins
    gap = np.abs(position[..., None] - np.arange(bins))
    votes = np.hypot(dx, dy)[..., None] * np.maximum(1 - np.minimum(gap, bins - gap), 0)

    def tents(count):
        places = (np.arange(count * cell) + 0.5) / cell - 0.5
        return np.maximum(1 - np.abs(places - np.arange(count)[:, None]), 0) / cell

    return np.einsum("ry,cx,yxb->rcb", tents(rows), tents(columns), votes, optimize=True)


@given(
    st.integers(16, 50), st.integers(16, 50), st.integers(2, 8), st.integers(2, 12), st.booleans()
)
def test_cell_histograms_match_a_plain_implementation(height, width, cell, bins, signed):
    image = np.random.default_rng(height * width).integers(
        256, size=(height, width), dtype=np.uint8
    )
    expected = plain_cells(image, cell, bins, 0.5, signed)
    np.testing.assert_allclose(cell_histograms(image, cell, bins, 0.5, signed), expected, atol=3e-4)


def test_hog_has_the_aircraft_geometry_and_l2_hys_blocks(picture):
    image = picture("hog", size=176)
    found = hog(image, 16, 9, 2, 0.5)
    assert found.shape == (3600,)
    block = cell_histograms(image)[3:5, 6:8].ravel()
    block = np.minimum(block / np.linalg.norm(block), 0.2)
    np.testing.assert_allclose(
        found.reshape(10, 10, 36)[3, 6], block / np.linalg.norm(block), atol=1e-4
    )
    assert not hog(np.full((32, 32, 3), 90, np.uint8)).any()


def test_ssim_is_scikit_images_with_one_window_over_the_whole_image(picture):
    images = np.array([picture(n, size=15)[..., 0] / 255 * (n + 1) / 4 for n in range(4)])
    options = {"win_size": 15, "data_range": 1, "use_sample_covariance": False}
    expected = [[structural_similarity(a, b, **options) for b in images] for a in images]
    flat = images.reshape(4, -1).astype(np.float32)
    np.testing.assert_allclose(Ssim(flat).to(flat), expected, atol=1e-5)


def test_kmeans_ends_at_the_means_of_its_members_and_drops_empty_centroids():
    points = np.repeat(np.float32([[0, 0, 1, 1], [1, 0, 1, 0], [1, 0.1, 0.9, 0]]), 5, axis=0)
    assign = Ssim(points).most_similar
    centroids = kmeans(points, 9, assign, np.random.default_rng(0), 50)
    assert 2 <= len(centroids) <= 3
    for index, centroid in enumerate(centroids):
        np.testing.assert_allclose(
            points[assign(centroids) == index].mean(axis=0), centroid, atol=1e-6
        )


def test_a_descriptor_is_the_root_of_four_by_four_cells(picture):
    image, grid = picture("sift", size=48)[..., 0], sift.Grid((48, 24))
    descriptors = grid.descriptors(grid.cells(image))
    assert descriptors.shape == (9 * 9 + 3 * 3, 128)
    cells = plain_cells(image, 4, 8, 1, True)[2:6, 5:9].ravel()
    found = descriptors[2 * 9 + 5]
    np.testing.assert_allclose(
        found / np.linalg.norm(found), np.sqrt(cells / cells.sum()), atol=0.003
    )
    assert grid.regions((1, 2))[:, [0, 8, 80]].tolist() == [[0, 0, 0], [1, 2, 4]]


def test_fisher_vector_matches_its_formula(picture):
    grid = sift.Grid((64,))
    descriptors = grid.descriptors(grid.cells(picture("fisher")))
    codebook = sift.learn_codebook(descriptors, 6, 3, np.random.default_rng(0))
    axes, means, spreads = np.split(codebook, [128, 131])
    points = descriptors @ axes
    nearest = np.linalg.norm(points[:, None] - means, axis=2).argmin(axis=1)
    z = (points - means[nearest]) / spreads[nearest]
    terms = np.hstack([z, (z**2 - 1) / 2**0.5]) * (descriptors**2).sum(axis=1, keepdims=True)
    sums = np.array([terms[nearest == word].sum(axis=0) for word in range(3)])
    expected = (sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 0.1)).ravel()
    found = sift.fisher_vector(descriptors, codebook, grid.regions((1,)), 1)
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-3)


@pytest.mark.parametrize("count", [50, 2500])
def test_neighbours_find_planted_twins_and_never_repeat(count):
    rng = np.random.default_rng(0)
    vectors = np.tile(rng.normal(size=(count, 32)), (2, 1)) + rng.normal(0, 0.2, (2 * count, 32))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = nearest_neighbours(vectors.astype(np.float32), 3)
    assert (found[:count, 0] == np.arange(count) + count).mean() > 0.995
    assert all(len({row, *others}) == 4 for row, others in enumerate(found))
