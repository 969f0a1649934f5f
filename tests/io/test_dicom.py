import shutil

import highdicom
import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK
from io_helpers import RECORD, dicom, dicom_series, pixels, save, write_random_labels
from pydicom import uid
from pydicom.tag import Tag

from texseg import io
from texseg.base.errors import TexsegError

SAGITTAL = {"orientation": (0, 0.8, 0.6, 0, 0.6, -0.8), "step": (-3, 0, 0)}


@pytest.fixture
def volume(rng):
    return rng.integers(0, 4000, (6, 16, 24), np.int16)


def item(**attributes):
    dataset = pydicom.Dataset()
    dataset.update(attributes)
    return [dataset]


def spect(volume, step=-4, **attributes):
    place = item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0], ImagePositionPatient=[10, -20, 30])
    slices = {"FrameIncrementPointer": Tag("SliceVector"), "SliceVector": list(range(1, len(volume) + 1))}
    return dicom(
        volume,
        uid.NuclearMedicineImageStorage,
        DetectorInformationSequence=place,
        PixelSpacing=[2, 2],
        SpacingBetweenSlices=step,
        **slices | attributes,
    )


def test_a_folder_is_sorted_by_position_and_each_slope_applied(tmp_path, volume):
    paths = dicom_series(tmp_path / "s", volume, RescaleSlope=lambda z: (z + 1) / 8, RescaleIntercept=-5)
    (tmp_path / "s" / "notes.txt").write_text("stray")
    (tmp_path / "s" / "empty").touch()
    shutil.copy(paths[2], tmp_path / "s" / "copy")
    image = io.read(tmp_path / "s")
    assert (image.spacing, image.unit) == ((3, 2, 1.5), "mm")
    np.testing.assert_allclose(pixels(image)[0], volume * np.arange(1, 7)[:, None, None] / 8 - 5)


def test_a_gap_is_refused_by_name(tmp_path, volume):
    paths = dicom_series(tmp_path, volume)
    paths[3].unlink()
    with pytest.raises(TexsegError, match=f"missing.* 6 mm between {paths[2].name} and {paths[4].name}"):
        io.read(tmp_path)


@pytest.mark.parametrize("kept", [400, -100])
def test_a_cut_off_end_slice_is_named(tmp_path, volume, kept):
    last = dicom_series(tmp_path, volume)[-1]
    last.write_bytes(last.read_bytes()[:kept])
    with pytest.raises(TexsegError, match=f"{last.name}: .*cut off"):
        io.read(tmp_path)


def test_uneven_slices_are_refused(tmp_path, volume):
    dicom_series(tmp_path, volume, ImagePositionPatient=lambda z: [0, 0, [0, 3, 6, 9, 13, 17][z]])
    with pytest.raises(TexsegError, match="unevenly spaced, from 3 to 4 mm"):
        io.read(tmp_path)


def test_several_series_are_listed_and_can_be_chosen(tmp_path, volume):
    dicom_series(tmp_path, volume, SeriesNumber=1, SeriesDescription="early")
    dicom_series(
        tmp_path / "sub", volume[:5], SeriesNumber=2, SeriesDescription="late", SeriesInstanceUID="1.9"
    )
    with pytest.raises(TexsegError, match=r"2 series.*--series.*0: PT, early.*1: PT, late, 1.9, 5×16×24"):
        io.read(tmp_path)
    chosen = [io.read(tmp_path, series=series) for series in (1, "late", "1.9")]
    assert {(image.shape[0], image.selection["series"]) for image in chosen} == {(5, 1)}


def test_repeated_positions_are_time_points(tmp_path, volume):
    for time in (2, 1):
        dicom_series(tmp_path, volume * time, prefix=f"{-time}", TemporalPositionIdentifier=time)
    np.testing.assert_array_equal(pixels(io.read(tmp_path))[0], [volume, volume * 2])
    with pytest.raises(TexsegError, match="one time point"):
        io.check_format(tmp_path / "a.dcm", io.read(tmp_path))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd"])
@pytest.mark.parametrize("placing", [{}, SAGITTAL])
def test_another_family_has_the_series_grid(tmp_path, volume, name, placing):
    dicom_series(tmp_path / "s", volume, **placing)
    labels = write_random_labels(tmp_path / name, io.read(tmp_path / "s"))
    source = SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path / "s"))
    written = SimpleITK.ReadImage(tmp_path / name)
    assert written.IsCongruentImageGeometry(source, 1e-5, 1e-5)
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(source), volume)
    np.testing.assert_array_equal(SimpleITK.GetArrayFromImage(written), labels)


def test_a_tilted_gantry_is_a_shear(tmp_path, volume):
    dicom_series(tmp_path / "s", volume, step=(0, 1, 3))
    write_random_labels(tmp_path / "a.nii", io.read(tmp_path / "s"))
    written = nibabel.load(tmp_path / "a.nii")
    np.testing.assert_allclose(written.affine @ [0, 0, 5, 1], [-10, 15, 45, 1])
    assert written.header["qform_code"] == 0


def test_monochrome1_keeps_its_real_values_and_padding_is_masked(tmp_path, volume):
    volume[0, 0, :3] = -2000
    dataset = dicom(volume[0], photometric="MONOCHROME1", RescaleSlope=2, RescaleIntercept=-1000)
    dataset.add_new("PixelPaddingValue", "SS", -2000)
    values, valid = io.read(save(dataset, tmp_path / "a")).read()
    np.testing.assert_array_equal(values[0], volume[0] * 2.0 - 1000)
    np.testing.assert_array_equal(valid, volume[0] != -2000)


def test_a_palette_gives_its_colours(tmp_path, rng):
    indexes, table = rng.integers(0, 256, (8, 8), np.uint8), rng.integers(0, 2**16, (3, 256), np.uint16)
    dataset = dicom(indexes, uid.UltrasoundImageStorage, "PALETTE COLOR")
    for colour, entries in zip(("Red", "Green", "Blue"), table, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", entries.tobytes())
    np.testing.assert_array_equal(pixels(io.read(save(dataset, tmp_path / "a"))), table[:, indexes])


def test_a_ybr_cine_is_colour_over_time(tmp_path, rng):
    rgb = rng.integers(0, 256, (5, 8, 16, 3), np.uint8)
    region = item(
        PhysicalUnitsXDirection=3, PhysicalUnitsYDirection=3, PhysicalDeltaX=0.02, PhysicalDeltaY=0.03
    )
    dataset = dicom(
        pydicom.pixels.convert_color_space(rgb, "RGB", "YBR_FULL"),
        uid.UltrasoundMultiFrameImageStorage,
        "YBR_FULL",
        FrameIncrementPointer=Tag("FrameTime"),
        SequenceOfUltrasoundRegions=region,
    )
    image = io.read(save(dataset, tmp_path / "a"))
    assert (image.planes, image.colour, image.spacing) == ((5,), True, (0.3, 0.2))
    np.testing.assert_allclose(pixels(image), np.moveaxis(rgb, -1, 0).astype(int), atol=2)
    labels = write_random_labels(tmp_path / "seg.dcm", image)
    np.testing.assert_array_equal(io.read_labels(tmp_path / "seg.dcm", image), labels)
    written = pydicom.dcmread(tmp_path / "seg.dcm")
    for plane, group in zip(written.pixel_array, written.PerFrameFunctionalGroupsSequence, strict=True):
        frame = group.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber
        segment = group.SegmentIdentificationSequence[0].ReferencedSegmentNumber
        np.testing.assert_array_equal(plane, labels[frame - 1] == segment)
        assert "PlanePositionSequence" not in group


@pytest.mark.parametrize("step", [4, -4])
def test_the_sign_of_the_slice_spacing_does_not_flip_the_patient(tmp_path, volume, step):
    image = io.read(save(spect(volume, step), tmp_path / "a"))
    np.testing.assert_array_equal(pixels(image)[0], volume)
    np.testing.assert_array_equal(pixels(image.upright())[0, 0], volume[0 if step < 0 else -1])
    labels = write_random_labels(tmp_path / "a.nii", image)
    np.testing.assert_allclose(nibabel.load(tmp_path / "a.nii").affine[2] @ [0, 0, 5, 1], 30 + 5 * step)
    write_random_labels(tmp_path / "seg.dcm", image)
    np.testing.assert_array_equal(io.read_labels(tmp_path / "seg.dcm", image), labels)


def test_gates_and_energy_windows_are_not_depth(tmp_path, volume):
    pointers = [Tag("TimeSlotVector"), Tag("SliceVector")]
    gated = save(spect(volume, FrameIncrementPointer=pointers, SliceVector=[1, 2, 3] * 2), tmp_path / "a")
    np.testing.assert_array_equal(pixels(io.read(gated))[0], volume.reshape(2, 3, 16, 24))
    labels = write_random_labels(tmp_path / "seg.dcm", io.read(gated, time=1))
    np.testing.assert_array_equal(io.read_labels(tmp_path / "seg.dcm", io.read(gated, time=1)), labels)
    windows = save(spect(volume, FrameIncrementPointer=Tag("EnergyWindowVector")), tmp_path / "b")
    assert (io.read(windows).planes, io.read(windows).shape) == ((6,), (16, 24))


def test_an_enhanced_file_is_ordered_by_its_frames_positions(tmp_path, volume):
    depths = [0, 2, 1, 4, 3, 5]
    dataset = dicom(volume[depths], uid.EnhancedCTImageStorage)
    dataset.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0]),
        PixelMeasuresSequence=item(PixelSpacing=[2, 1]),
    )
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[0, 0, 5 * z]),
            PixelValueTransformationSequence=item(RescaleSlope=1, RescaleIntercept=z),
        )[0]
        for z in depths
    ]
    image = io.read(save(dataset, tmp_path / "a"))
    assert image.spacing == (5, 2, 1)
    np.testing.assert_array_equal(pixels(image)[0], volume + np.arange(6)[:, None, None])
    labels = write_random_labels(tmp_path / "seg.dcm", image)
    np.testing.assert_array_equal(io.read_labels(tmp_path / "seg.dcm", image), labels)


def lossless_jpeg(values):
    return imagecodecs.jpeg8_encode(values.view(np.uint16), lossless=True, predictor=1, bitspersample=16)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGLosslessSV1, lossless_jpeg),
        (uid.JPEGLSLossless, lambda values: imagecodecs.jpegls_encode(values.view(np.uint16))),
        (uid.JPEG2000Lossless, lambda values: imagecodecs.jpeg2k_encode(values, codecformat="j2k")),
        (uid.HTJ2KLossless, lambda values: imagecodecs.htj2k_encode(values, reversible=True)),
    ],
)
def test_compressed_signed_pixels_decode_exactly(tmp_path, volume, syntax, encode):
    values = volume[0] - 1000
    dataset = dicom(values)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = pydicom.encaps.encapsulate([bytes(encode(values))])
    np.testing.assert_array_equal(pixels(io.read(save(dataset, tmp_path / "a")))[0], values)


@pytest.mark.parametrize("placing", [{}, SAGITTAL])
def test_a_seg_refers_to_its_source_slices(tmp_path, volume, placing):
    paths = dicom_series(tmp_path, volume, **placing)
    labels = write_random_labels(tmp_path / "seg.dcm", io.read(tmp_path))
    written = highdicom.seg.segread(tmp_path / "seg.dcm")
    sources = [pydicom.dcmread(path).SOPInstanceUID for path in paths]
    np.testing.assert_array_equal(
        written.get_pixels_by_source_instance(sources, combine_segments=True), labels
    )
    assert (written.PatientID, written.FrameOfReferenceUID) == ("SECRET42", "1.2.3.5")
    assert io.read_record(tmp_path / "seg.dcm") == RECORD
    np.testing.assert_array_equal(io.read_labels(tmp_path / "seg.dcm", io.read(tmp_path)), labels)


def test_a_seg_without_its_empty_slices_is_a_mask(tmp_path, volume):
    dicom_series(tmp_path / "s", volume, SliceThickness=3)
    image = io.read(tmp_path / "s")
    mask = (volume > 2000) * np.array([0, 1, 0, 1, 1, 0], np.uint8)[:, None, None]
    io.write_labels(tmp_path / "seg.dcm", mask, image, n_classes=1, record={})
    seg = pydicom.dcmread(tmp_path / "seg.dcm")
    kept = np.flatnonzero(seg.pixel_array.any(axis=(1, 2)))
    seg.PixelData, seg.NumberOfFrames = pydicom.pixels.pack_bits(seg.pixel_array[kept]), len(kept)
    seg.PerFrameFunctionalGroupsSequence = [seg.PerFrameFunctionalGroupsSequence[at] for at in kept]
    np.testing.assert_array_equal(io.read_labels(save(seg, tmp_path / "seg.dcm"), image), mask)


def test_a_slice_of_the_input_is_never_replaced(tmp_path, volume):
    taken = dicom_series(tmp_path, volume)[0].rename(tmp_path / "first.dcm")
    with pytest.raises(TexsegError, match="an input is never replaced"):
        write_random_labels(taken, io.read(tmp_path), overwrite=True)


def test_slices_with_only_a_location_are_still_a_volume(tmp_path, volume):
    unplaced = {"ImagePositionPatient": None, "ImageOrientationPatient": None}
    paths = dicom_series(tmp_path / "s", volume, **unplaced, SliceLocation=lambda z: 2.5 * z - 4)
    image = io.read(tmp_path / "s")
    assert image.spacing == (2.5, 2, 1.5)
    np.testing.assert_array_equal(pixels(image)[0], volume)
    labels = write_random_labels(tmp_path / "seg.dcm", image)
    sources = [pydicom.dcmread(path).SOPInstanceUID for path in paths]
    written = highdicom.seg.segread(tmp_path / "seg.dcm")
    np.testing.assert_array_equal(
        written.get_pixels_by_source_instance(sources, combine_segments=True), labels
    )
    np.testing.assert_array_equal(io.read_labels(tmp_path / "seg.dcm", image), labels)


def test_a_seg_with_no_position_lies_on_the_frames_that_it_names(tmp_path, volume):
    for name in "ab":
        save(dicom(volume, uid.UltrasoundMultiFrameImageStorage), tmp_path / name)
    labels = write_random_labels(tmp_path / "seg.dcm", io.read(tmp_path / "a", time=4))
    np.testing.assert_array_equal(
        io.read_labels(tmp_path / "seg.dcm", io.read(tmp_path / "a", time=4)), labels
    )
    over_time = io.read_labels(tmp_path / "seg.dcm", io.read(tmp_path / "a"))
    np.testing.assert_array_equal(over_time, labels * (np.arange(6) == 4)[:, None, None])
    with pytest.raises(TexsegError, match="refers to other images"):
        io.read_labels(tmp_path / "seg.dcm", io.read(tmp_path / "b"))


def test_slices_with_other_pixel_sizes_are_not_stacked(tmp_path, volume):
    dicom_series(tmp_path, volume, PixelSpacing=lambda z: 1 + z // 4)
    assert [io.read(tmp_path, series=series).spacing for series in (0, 1)] == [(3, 1, 1), (3, 2, 2)]


def test_dicom_with_no_image_says_what_it_is(tmp_path, volume):
    for kind, cause in (
        (uid.RTStructureSetStorage, "RT Structure Set"),
        (uid.MediaStorageDirectoryStorage, "give the folder"),
    ):
        dataset = dicom(volume[0], kind)
        del dataset.Rows, dataset.PixelData
        with pytest.raises(TexsegError, match=cause):
            io.read(save(dataset, tmp_path / "a"))


def test_rle_and_deflate_decode_exactly(tmp_path, volume):
    packed, deflated = dicom(volume[0]), dicom(volume[0])
    packed.compress(uid.RLELossless)
    deflated.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    for dataset in (packed, deflated):
        np.testing.assert_array_equal(pixels(io.read(save(dataset, tmp_path / "a")))[0], volume[0])


@pytest.mark.parametrize(("syntax", "bits"), [(uid.JPEGBaseline8Bit, 8), (uid.JPEGExtended12Bit, 12)])
def test_lossy_jpeg_decodes(tmp_path, volume, syntax, bits):
    values = (volume[0] >> (12 - bits)).astype(np.min_scalar_type(2**bits - 1))
    dataset = dicom(values, BitsStored=bits, HighBit=bits - 1)
    dataset.file_meta.TransferSyntaxUID = syntax
    data = imagecodecs.jpeg8_encode(values, level=100, bitspersample=bits)
    dataset.PixelData = pydicom.encaps.encapsulate([bytes(data)])
    np.testing.assert_allclose(pixels(io.read(save(dataset, tmp_path / "a")))[0], values.astype(int), atol=2)
