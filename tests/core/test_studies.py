"""One model for many images, and the sample that it is fitted to."""

import nibabel
import numpy as np
import pytest
import tifffile
from core_helpers import CHEAP, agreement, every_pair, every_part, interior, scene, stripes

import texseg
from texseg import TexsegError, datasets
from texseg.study import rarity
from texseg.study.source import sources_of
from texseg.study.study import Study


def made_of(*classes, seed=0, side=64):
    truth = np.tile(np.repeat(classes, side), (side, 1))
    return scene(truth, seed), truth


@every_pair
def test_a_texture_has_one_number_in_every_image(pair, tmp_path):
    images = [made_of(*classes, seed=seed)[0] for seed, classes in enumerate([(2, 1), (2, 3), (3,), (1,)])]
    model = texseg.fit(images, 3, **pair)
    model.save(tmp_path / "study.texseg")
    loaded = texseg.load_model(tmp_path / "study.texseg")
    assert loaded.digest == model.digest and loaded.record == model.record
    for classes in [(1,), (3,), (3, 2)]:
        image, truth = made_of(*classes, seed=9)
        labels = loaded.apply(image).labels
        assert np.mean((labels == truth)[interior(truth, 16)]) > 0.85, classes
    np.testing.assert_array_equal(model.apply(image).labels, labels)


@every_part
def test_segment_is_fit_and_apply(pair):
    image = scene(datasets.regions((80, 96), 3))
    result = texseg.segment(image, 3, **pair)
    np.testing.assert_array_equal(texseg.fit(image, 3, **pair).apply(image).labels, result.labels)


@every_part
def test_another_voxel_size_is_handled_in_physical_units(pair):
    image, truth = made_of(1, 2, 3)
    model = texseg.fit([image], 3, spacing=1, **pair)
    fine = truth.repeat(2, axis=0).repeat(3, axis=1)[:-1, :-1]
    mask = np.ones(fine.shape, bool)
    mask[:20, :33] = False
    result = model.apply(scene(fine, 1, (1 / 2, 1 / 3)), spacing=(1 / 2, 1 / 3), mask=mask)
    np.testing.assert_array_equal(result.labels > 0, mask)
    assert np.mean((result.labels == fine)[interior(fine, 48) & mask]) > 0.9
    assert result.confidence.shape == fine.shape


def test_voxel_sizes_in_other_units_are_converted(tmp_path):
    image, _ = made_of(1, 2)
    for name, size, unit in [("a", 500, "µm"), ("b", 0.5, "mm"), ("c", 0.5, "µm")]:
        sizes = {f"PhysicalSize{axis}{key}": v for axis in "XY" for key, v in [("", size), ("Unit", unit)]}
        tifffile.imwrite(tmp_path / f"{name}.ome.tif", image, metadata={"axes": "YX"} | sizes)
    result = texseg.segment(tmp_path / "a.ome.tif", 2, features="energy", method="kmeans")
    np.testing.assert_array_equal(result.model.apply(tmp_path / "b.ome.tif").labels, result.labels)
    with pytest.raises(TexsegError, match=r"c\.ome\.tif has voxels of 0\.5×0\.5 um .* 500×500 um"):
        result.model.apply(tmp_path / "c.ome.tif")


def test_a_study_of_mixed_voxel_sizes_takes_the_median():
    truth = made_of(1, 2)[1]
    images = [texseg.as_image(scene(truth, 0, step), spacing=step) for step in (0.5, 1.2, 1.0)]
    model = texseg.fit(images, 2, features="energy", method="kmeans")
    assert model.spacing == (1.0, 1.0)
    for image in images:
        assert np.mean((model.apply(image).labels == truth)[interior(truth, 24)]) > 0.95


def test_an_image_that_does_not_fit_is_refused():
    image, _ = made_of(1, 2)
    model = texseg.fit([image], 2, **CHEAP)
    for other, message in [
        (np.dstack([image] * 3), "has 3 channels, but the .* has 1"),
        (np.stack([image] * 8), "is 3-D, but the .* is 2-D"),
        (image * np.uint16(257), "range .* same units"),
        (image / 255, "range .* same units"),
        (image - 1024.0, "range .* same units"),
    ]:
        with pytest.raises(TexsegError, match=message):
            model.apply(other)
        with pytest.raises(TexsegError, match=message):
            texseg.fit([image, other, image], 2, **CHEAP)
    assert (model.apply(image / 255, check_units=False).labels == 1).all()
    for harmless in (image // 2, image * 1.5, np.zeros_like(image)):
        assert model.apply(harmless).labels.all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_images_that_share_no_class_are_not_taken_for_other_units(dtype):
    noise = np.random.default_rng(0).integers(0, 4, (32, 32))
    images = [(level + noise).astype(dtype) for level in (10, 100, 240)]
    model = texseg.fit(images, 3, **CHEAP)
    assert [np.unique(model.apply(image).labels).tolist() for image in images] == [[1], [2], [3]]


def test_one_type_in_two_units_is_refused():
    image = made_of(1, 2)[0].astype(np.float32)
    for factor in (1000, 0.001):
        with pytest.raises(TexsegError, match="same units"):
            texseg.fit([image, image * factor, image], 2, **CHEAP)


def test_named_channels_are_matched_by_name():
    image, truth = made_of(1, 2)
    bands = np.stack([image, 255 - image // 2])
    model = texseg.fit([texseg.Image.of(bands, "CYX", ["DAPI", "GFP"])], 2, **CHEAP)
    assert agreement(model.apply(texseg.Image.of(bands[::-1], "CYX", ["GFP", "DAPI"])).labels, truth) > 0.99


def test_slices_of_a_scan_that_stores_depth_last(tmp_path):
    image, truth = made_of(1, 2)
    nibabel.save(nibabel.Nifti1Image(np.dstack([image] * 5), np.diag([1, 1, 3, 1])), tmp_path / "scan.nii")
    model = texseg.fit([tmp_path / "scan.nii"] * 2, 2, slices=True, **CHEAP)
    result = model.apply(tmp_path / "scan.nii", slices=True)
    assert model.ndim == 2 and result.record["slices"]
    assert agreement(result.labels, truth[..., None]) > 0.999


def test_each_image_has_its_own_mask_and_hints():
    (first, truth), (second, _) = made_of(1, 2), made_of(2, 4)
    hints = np.zeros_like(truth)
    hints[30, 10:30] = 1  # on texture 2, in the second image
    model = texseg.fit([first, second], 2, mask=[None, truth == 1], hints=[None, hints], **CHEAP)
    assert agreement(model.apply(first).labels, 3 - truth) > 0.99
    with pytest.raises(TexsegError, match="list of 1, but the images are 2"):
        texseg.fit([first, second], mask=[truth])
    with pytest.raises(TexsegError, match="no images"):
        texseg.fit([])


def test_an_empty_image_does_not_stop_a_study():
    image, truth = made_of(1, 2)
    model = texseg.fit([np.full(image.shape, np.nan), image], 2, **CHEAP)
    assert agreement(model.apply(image).labels, truth) > 0.99


@every_part
def test_another_class_count(pair):
    image, truth = stripes((64, 192), 3)
    result = texseg.segment(image, 2, **pair)
    more = result.with_classes(3)
    assert (result.n_classes, more.n_classes, more.record["n_classes"]) == (2, 3, 3)
    assert np.mean((more.labels == truth)[interior(truth, 16)]) > 0.95
    with pytest.raises(TexsegError, match="needs a new fit"):
        result.model.with_classes(255)


@pytest.mark.parametrize("shape", [(9, 11), (3, 6, 7)])
def test_a_sketch_holds_means_and_mean_differences(shape):
    patches = np.random.default_rng(0).integers(0, 255, (5, 1, *shape), np.uint8)
    rows, values = rarity.sketch(patches), patches[:, 0].astype(float)
    steps = [values, abs(np.diff(values)), abs(values[..., 2:, :-2] - values[..., :-2, 2:])]
    np.testing.assert_allclose(
        rows[:, [0, 1, 5]].T, [s.reshape(5, -1).mean(axis=1) for s in steps], rtol=1e-5
    )


def covered(study, *arguments):
    seen = np.zeros(study.sources[0].shape, bool)
    for window in study.windows(*arguments):
        seen[window.region] = True
    return seen


def test_the_sample_is_bounded_spread_and_aligned():
    study = Study.of(np.random.default_rng(0).integers(0, 255, (1400, 1400), np.uint8))
    seen = covered(study, 1 << 18, 64, (8, 8))
    assert 0.8 < seen.sum() / (1 << 18) < 1.2
    assert seen.reshape(4, 350, 4, 350).any(axis=(1, 3)).all()
    assert all(span.start % 8 == 0 for w in study.windows(1 << 18, 64, (8, 8)) for span in w.region)


def test_the_sample_of_many_images_keeps_to_its_size():
    study = Study.of(*np.random.default_rng(0).integers(0, 255, (30, 92, 92), np.uint8))
    assert sum(np.prod(window.shape) for window in study.windows(80_000, 64)) < 90_000


def test_a_tight_budget_still_sees_all_of_the_image():
    image = texseg.as_image(np.random.default_rng(0).integers(0, 255, (1200, 1200), np.uint8))
    seen = covered(Study(sources_of(image), memory=10_000_000), 1 << 20, 256)
    assert seen.reshape(2, 600, 2, 600).any(axis=(1, 3)).all()


def test_the_sample_goes_where_the_mask_and_the_hints_are():
    image = np.random.default_rng(0).integers(0, 255, (1400, 1400), np.uint8)
    mask, hints = np.zeros((2, *image.shape), np.uint8)
    mask[:300, 900:] = mask[1300:, :300] = 1
    hints[5, 1390:], hints[1390, :5] = 1, 2
    study = Study.of(image, mask=mask, hints=hints)
    assert all(window.valid is None or window.valid.any() for window in study.windows(1 << 15, 64))
    assert set(hints[covered(study, 1 << 15, 64)]) == {0, 1, 2}


def test_the_sample_holds_a_texture_that_covers_one_part_in_a_hundred():
    kinds = [np.tile(datasets.mosaic((256, 256), 1, seed=seed)[0], (12, 12)) for seed in (0, 1)]
    image = np.hstack([kinds[0][:, :1500], kinds[1][:, 1500:]])
    rare = np.s_[2000:2307, 700:1007]
    image[rare] = datasets.mosaic((307, 307 * 4), 4, layout="stripes")[0][:, -307:]
    for seed in range(3):
        assert covered(Study.of(image, seed=seed), 1 << 18, 96)[rare].sum() > 96**2
