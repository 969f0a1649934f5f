import numpy as np
import pytest
import pywt

from texseg.base.errors import TexsegError
from texseg.features import Wavelet
from texseg.features.published.wavelet_filters import filter_pair

PAIRS = ["o1", "bio1", "bio2"]
TABLE_1 = {
    "o1": (  # the paper misprints the sign of h0's 0.0329
        [0.2304, 0.7148, 0.6309, -0.0280, -0.1870, 0.0308, 0.0329, -0.0106],
        [-0.0106, 0.0329, 0.0308, -0.1870, -0.0280, 0.6309, 0.7148, 0.2304],
    ),
    "bio1": (
        [-0.1291, 0.0477, 0.7885, 0.7885, 0.0477, -0.1291],
        [0.0189, 0.0070, -0.0672, 0.1334, 0.6151, 0.6151, 0.1334, -0.0672, 0.0070, 0.0189],
    ),
    "bio2": (
        [-0.0161, -0.0424, 0.0680, 0.3960, 0.6033, 0.3960, 0.0680, -0.0424, -0.0161],
        [0.1513, -0.3980, 0.2022, 1.5032, 0.2022, -0.3980, 0.1513],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_pairs_are_those_of_the_paper(name):
    np.testing.assert_allclose(np.concatenate(filter_pair(name)), np.concatenate(TABLE_1[name]), atol=1e-4)
    half = [-5, 0, 49, 0, -245, 0, 1225]
    np.testing.assert_allclose(2048 * np.convolve(*filter_pair(name)), [*half, 2048, *half[::-1]], atol=1e-9)


def literal_trees(image, name, levels):
    """Shift the image to every pixel, transform it and take the first tree: (entries, *shape) a band."""
    if name in PAIRS:
        h0, f0 = (np.pad(taps, (0, 10 - len(taps))) for taps in filter_pair(name))
        h0, f0 = (f0, h0) if name == "bio1" else (h0, f0)
        name = pywt.Wavelet(filter_bank=[h0, f0 * (-1) ** np.arange(10)] * 2)
    trees = {}
    for pixel in np.ndindex(image.shape):
        approximation = np.roll(image, np.negative(pixel), range(image.ndim))
        for level in range(1, levels + 1):
            bands = pywt.dwtn(approximation, name, "periodization")
            if level < levels:
                approximation = bands.pop("a" * image.ndim)
            for key, band in bands.items():
                first = band[(slice(2 ** (levels - level)),) * image.ndim]
                trees.setdefault(key.replace("a", "L").replace("d", "H") + str(level), []).append(
                    first.ravel()
                )
    return {band: np.transpose(entries).reshape(-1, *image.shape) for band, entries in trees.items()}


@pytest.mark.parametrize(
    ("name", "levels", "shape"),
    [
        *((name, 3, (16, 24)) for name in [*PAIRS, "db4", "bior4.4"]),
        ("haar", 1, (6, 8)),
        ("sym3", 4, (16, 16)),
        ("bio1", 2, (8, 8, 4)),
    ],
)
def test_tree_agrees_with_shifting_and_transforming(extract, noise, name, levels, shape):
    image = noise(*shape)
    maps = extract(Wavelet(name, levels), image, border="wrap")
    assert len(maps) == 2 ** (levels * len(shape))
    for band, expected in literal_trees(image, name, levels).items():
        entries = np.array([values for entry, values in maps.items() if entry.split("_")[0] == band])
        # The literal tree hangs from its pixel and ours is centred, so each band differs by one shift.
        shifted = (np.roll(expected, shift, range(1, expected.ndim)) for shift in np.ndindex(shape))
        assert min(np.abs(entries - candidate).max() for candidate in shifted) < 1e-5, band


@pytest.mark.parametrize("name", [*PAIRS, "db4", "haar"])
@pytest.mark.parametrize("scale", [1, 2])
def test_the_tree_is_centred_on_its_pixel(extract, name, scale):
    impulse = np.zeros((201, 201))
    impulse[100, 100] = 1
    maps = extract(Wavelet(name), impulse, scale=scale)
    details = [
        sum(m**2 for entry, m in maps.items() if entry.startswith(f"HH{level}")) for level in (1, 2, 3)
    ]
    for mass in [maps["LL3"], *details]:
        centre = (np.indices(mass.shape) * mass).sum((1, 2)) / mass.sum()
        np.testing.assert_allclose(centre, 100, atol=0.502)


@pytest.mark.parametrize("weight", [0.75, 2])
def test_weight_is_a_signed_power_of_the_coarsest_level(extract, noise, weight):
    image = noise(20, 20)
    weighted = extract(Wavelet(weight=weight), image)
    for name, values in extract(Wavelet(), image).items():
        power = weight if name in ("LL3", "LH3", "HL3", "HH3") else 1
        np.testing.assert_allclose(weighted[name], np.sign(values) * np.abs(values) ** power, rtol=1e-5)


def test_the_tree_samples_the_bands(extract, noise):
    image = noise(20, 30)
    bands, maps = Wavelet().bands(image), extract(Wavelet(), image)
    assert list(bands) == ["LL3", "LH3", "HL3", "HH3", "LH2", "HL2", "HH2", "LH1", "HL1", "HH1"]
    np.testing.assert_allclose(maps["LL3"], bands["LL3"], atol=1e-6)
    np.testing.assert_allclose(maps["LH1_-3_+1"][3:, :-1], bands["LH1"][:-3, 1:], atol=1e-6)


def test_thick_slices_sit_out_the_fine_levels(extract, noise):
    volume = noise(5, 20, 20)
    maps, flat = extract(Wavelet(), volume, steps=(4, 1, 1)), extract(Wavelet(), volume[2])
    assert len(maps) == 2 * 8 * 8
    assert {name[:4] for name in maps if name[0] == "H"} == {"HLL3", "HLH3", "HHL3", "HHH3"}
    np.testing.assert_allclose(maps["LHL2_+0_-2_+2"][2], flat["HL2_-2_+2"], atol=1e-6)


@pytest.mark.parametrize(("scale", "entries", "gain"), [(4, 64, 8), (0.5, 16, 4), (0.01, 1, 1)])
def test_scale_moves_the_tree_by_octaves(extract, scale, entries, gain):
    maps = extract(Wavelet(), np.ones((9, 9)), scale=scale)
    assert len(maps) == entries
    np.testing.assert_allclose(maps["LL3"], gain, rtol=1e-5)


def test_bad_settings_are_refused_by_name(extract):
    for name, value in [("wavelet", "morl"), ("levels", 0), ("weight", 0), ("weight", 1000)]:
        with pytest.raises(TexsegError, match=name):
            Wavelet(**{name: value})
    with pytest.raises(TexsegError, match="fewer levels"):
        extract(Wavelet(levels=6), np.ones((4, 4, 4)))
