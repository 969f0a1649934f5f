from pathlib import Path

import numpy as np
import pytest
import tifffile

import texseg


@pytest.fixture
def volume(picture):
    values = np.random.default_rng(0).integers(0, 20, (10, 24, 24)) + 90 * (np.arange(10) >= 5)[:, None, None]
    for number, plane in enumerate(values, 1):
        picture(f"scan/s{number}.tif", plane)
    return values.astype(np.uint8)


@pytest.mark.parametrize("as_files", [False, True])
def test_slices_get_the_labels_of_their_volume(cli, volume, as_files):
    inputs = " ".join(sorted(map(str, Path("scan").iterdir()))) if as_files else "scan"
    ran = cli(f"segment {inputs} --stack -o out/ -k 2 --spacing 2,1,1um --csv sizes.csv")
    expected = texseg.segment(volume, 2, spacing=(2, 1, 1)).labels
    np.testing.assert_array_equal(tifffile.imread("out/scan.labels.ome.tif"), expected)
    assert not ran.remarks and "um^3" in Path("sizes.csv").read_text()
    cli(f"fit {inputs} --stack -o a.texseg -k 2")
    assert texseg.load_model("a.texseg").ndim == 3
    assert "never replaced" in cli(f"segment {inputs} --stack -o scan/s3.tif --overwrite", 1).remarks[0]


def test_a_folder_of_slices_without_stack_gets_one_line(cli, volume, picture):
    (remark,) = cli("segment scan -o out/ -k 1").remarks
    assert "--stack" in remark and "fit" in remark
    picture("scan/s10.tif", shape=(30, 30))
    assert not cli("segment scan -o other/ -k 1").remarks


def test_folders_and_files_do_not_mix(cli, volume):
    assert "not both" in cli("segment scan scan/s1.tif --stack -o a.tif", 2).remarks[0]
    assert "0.5um" in cli("info scan --stack --spacing 3furlongs", 2).remarks[0]
