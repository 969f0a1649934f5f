"""``min_size``, against a slow and obvious reference."""

import dask.array as da
import numpy as np
import pytest
import rasterio
import zarr
from io_helpers import geotiff
from scipy import ndimage
from skimage import measure

import texseg
from texseg.base.memory import budgeted
from texseg.base.sizes import Size, format_size, parse_size
from texseg.measure import pieces
from texseg.measure.sieve import remove_small_regions

PLAIN = {"features": "intensity", "method": "fcm"}


def naive(labels, least, steps, hints):
    """Label all the regions afresh before each merge."""
    labels, limit = labels.copy(), 1
    while limit < least:
        limit = min(2 * limit, least)
        for pixel in np.ndindex(labels.shape):
            regions = measure.label(labels, connectivity=1)
            own, sizes = regions == regions[pixel], np.bincount(regions.ravel())
            if not labels[pixel] or own.sum() >= limit or hints[own].any():
                continue
            shared = np.zeros(len(sizes))
            for axis, step in enumerate(steps):
                inside, along = np.moveaxis(own, axis, 0), np.moveaxis(regions, axis, 0)
                for beside in (along[1:][inside[:-1]], along[:-1][inside[1:]]):
                    np.add.at(shared, beside, 1 / step)
            shared[[0, regions[pixel]]] = 0
            if shared.any():
                best = max(range(len(sizes)), key=lambda region: (shared[region], sizes[region], -region))
                labels[own] = labels[regions == best][0]
    return labels


def speckled():
    rng = np.random.default_rng(0)
    return np.repeat([0.0, 1, 2], 30) + 3 * ndimage.gaussian_filter(rng.normal(size=(70, 90)), 1.2)


def smallest(labels):
    return np.bincount(measure.label(np.asarray(labels), connectivity=1).ravel())[1:].min()


@pytest.mark.parametrize("block", [5, 50, 10_000])
@pytest.mark.parametrize(
    ("shape", "steps", "least"), [((15, 17), (1, 1), 7), ((14, 13), (2, 1), 30), ((5, 6, 7), (4, 1, 2), 12)]
)
def test_it_agrees_with_the_reference_whatever_the_blocks(monkeypatch, shape, steps, least, block):
    monkeypatch.setattr(pieces, "_BLOCK_PIXELS", (block, block))
    monkeypatch.setattr("texseg.measure.pieces._ITEMS_AT_ONCE", 7)
    for seed in range(3):
        labels = np.random.default_rng(seed).integers(0, 5, shape, np.uint8)
        hints = labels * (np.random.default_rng(seed).random(shape) < 0.04 * seed)
        wanted = naive(labels, least, steps, hints)
        with budgeted(100_000):
            remove_small_regions(texseg.as_image(labels, spacing=steps), labels, least, hints)
        np.testing.assert_array_equal(labels, wanted)
        np.testing.assert_array_equal(labels[hints > 0], hints[hints > 0])


def test_every_route_gives_the_same_labels(tmp_path):
    image = speckled()
    plain = texseg.segment(image, 3, spacing="0.5um", **PLAIN)
    result = texseg.segment(image, 3, spacing="0.5um", min_size="10um2", **PLAIN)
    assert smallest(plain.labels) < 40 <= smallest(result.labels)
    result.model.save(tmp_path / "a.texseg")
    model, given = texseg.load_model(tmp_path / "a.texseg"), {"spacing": "500nm"}
    model.apply(image, out=tmp_path / "a.npy", **given)
    store = model.apply(image, out=zarr.zeros(image.shape, chunks=(16, 16), dtype="u2"), **given).labels
    lazy = model.apply(da.from_array(image, 32), **given)
    for labels in (
        np.load(tmp_path / "a.npy"),
        store[...],
        lazy.labels.compute(),
        model.apply(image, min_size=40).labels,
    ):
        np.testing.assert_array_equal(labels, result.labels)
    np.testing.assert_array_equal(lazy.confidence.compute(), result.confidence)
    np.testing.assert_array_equal(model.apply(image, min_size=0).labels, plain.labels)


def test_confidence_and_probabilities_speak_of_the_final_labels():
    image, hints = speckled(), np.zeros((70, 90), np.uint8)
    image[:9, :9], hints[60, 3] = np.nan, 3
    model = texseg.fit(image, 3, **PLAIN)
    plain, result = (model.apply(image, hints=hints, min_size=size) for size in (0, 40))
    moved, valid = plain.labels != result.labels, np.isfinite(image)
    assert moved.any() and not result.labels[~valid].any()
    assert (result.labels[60, 3], result.confidence[60, 3]) == (3, 1)
    assert np.array_equal(1 + result.probabilities.argmax(axis=0)[valid], result.labels[valid])
    np.testing.assert_allclose(result.probabilities.sum(axis=0), valid, atol=1e-5)
    assert np.array_equal(result.confidence[~moved], plain.confidence[~moved])
    assert np.array_equal(
        result.confidence[moved], plain.probabilities[result.labels[moved] - 1, *np.nonzero(moved)]
    )


def test_a_grid_in_degrees_has_smaller_pixels_near_the_pole(tmp_path):
    labels = np.ones((80, 8), np.uint8)
    labels[1:3, 2:4] = labels[-3:-1, 2:4] = 2
    grid = {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, 0, 0, -1, 80)}
    remove_small_regions(texseg.read(geotiff(tmp_path / "a.tif", labels[None], **grid)), labels, "30000km2")
    assert np.unique(np.nonzero(labels == 2)[0]).tolist() == [77, 78]


@pytest.mark.parametrize(
    ("size", "spacing", "cause"),
    [("5um2", None, "no pixel size"), ("5um2", 2, "no pixel size"), ("1mL", "1mm", "is flat"),
     ("5um", "1um", "such as 20um2"), (-1, None, "such as"), (np.nan, None, "such as")],
)  # fmt: skip
def test_a_size_that_cannot_be_counted_is_refused(size, spacing, cause):
    for call in (texseg.segment, texseg.fit):
        with pytest.raises(texseg.TexsegError, match=cause):
            call(speckled(), min_size=size, spacing=spacing)


def test_sizes_are_read_and_written_as_people_do():
    assert {parse_size(text) for text in ("20um2", "20 µm²", "2e1 μm^2", "20 microns2")} == {
        Size(20, "um", 2)
    }
    assert [parse_size(text) for text in ("0.5ha", "1mL", "50 px")] == [
        Size(5000, "m", 2),
        Size(1, "cm", 3),
        Size(50),
    ]
    assert [format_size(size, "m^2") for size in (0, 900, 9999, 1.5e9)] == [
        "0 m²",
        "900 m²",
        "1.00 ha",
        "1,500 km²",
    ]
    assert (format_size(50, "mm^3", like=5000), format_size(1500, "um")) == ("0.0500 mL", "1.50 mm")
