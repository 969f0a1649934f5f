"""The least that makes a CZI, LIF or ND2 file. No library with a licence like ours writes them."""

import struct

import imagecodecs
import numpy as np


def czi(path, tiles, xml="<ImageDocument/>", compression=0):
    """``tiles`` pair a start along each axis with pixels: (Y, X) of uint16, or (Y, X, 3) of RGB bytes."""

    def segment(name, body):
        return struct.pack("<16sqq", name, len(body), len(body)) + body

    start, content, directory = 32 + 512, b"", b""
    for place, values in tiles:
        sizes = dict.fromkeys(place, 1) | {"X": values.shape[1], "Y": values.shape[0]}
        shrink, axes = place.get("shrink", 1), [axis for axis in "XYZCTSM" if axis in sizes]
        kind, data = (3, values[..., ::-1].tobytes()) if values.ndim == 3 else (1, values.tobytes())
        if compression == 6:
            data = b"\x03\x01\x01" + imagecodecs.zstd_encode(data[::2] + data[1::2])
        entry = struct.pack("<2siqii6xi", b"DV", kind, start + len(content), 0, compression, len(axes))
        for axis in axes:
            size = sizes[axis] * (shrink if axis in "XY" else 1)
            entry += struct.pack("<4siifi", axis.encode(), place.get(axis, 0), size, 0, sizes[axis])
        content += segment(
            b"ZISRAWSUBBLOCK", (struct.pack("<iiq", 0, 0, len(data)) + entry).ljust(256) + data
        )
        directory += entry
    directory = segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(tiles)) + directory)
    metadata = segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(xml), 0) + xml.encode())
    offsets = start + len(content), start + len(content) + len(directory)
    header = struct.pack("<ii44xqq", 1, 0, *offsets).ljust(512, b"\0")
    path.write_bytes(segment(b"ZISRAWFILE", header) + content + directory + metadata)
    return path


def lif(path, images, metres, sweep=None):
    """``images`` are bytes (tiles, Z, C, Y, X) by name, with two channels. ``metres`` is along Z, Y and X.

    ``sweep`` makes the channels wavelengths: the first, and the step.
    """
    elements = memory = b""
    for name, values in images.items():
        tiles, depth, _, height, width = values.shape
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="0" Resolution="8" NameOfMeasuredQuantity="" '
            f'Min="0" Max="255" Unit="" LUTName="{colour}" IsLUTInverted="0" '
            f'BytesInc="{at * height * width}" BitInc="0"/>'
            for at, colour in enumerate(["Green"] if sweep else ["Green", "Red"])
        )
        steps = [
            (1, width, metres[2], 4),
            (2, height, metres[1], 3),
            (3, depth, metres[0], 1),
            (10, tiles, 1, 0),
        ]
        dimensions = "".join(
            f'<DimensionDescription DimID="{number}" NumberOfElements="{size}" Origin="0" '
            f'Length="{(size - 1) * step}" Unit="m" BytesInc="{values.strides[axis]}" BitInc="0"/>'
            for number, size, step, axis in steps
        )
        if sweep:
            dimensions += (
                f'<DimensionDescription DimID="5" NumberOfElements="2" Origin="{sweep[0]}" '
                f'Length="{sweep[1]}" Unit="m" BytesInc="{values.strides[2]}" BitInc="0"/>'
            )
        elements += (
            f'<Element Name="{name}"><Data><Image><ImageDescription><Channels>{channels}</Channels>'
            f"<Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
            f'<Memory Size="{values.size}" MemoryBlockID="{name}"/></Element>'
        ).encode()
        about = struct.pack("<BQBI", 42, values.size, 42, len(name)) + name.encode("utf-16-le")
        memory += struct.pack("<II", 0x70, len(about)) + about + values.tobytes()
    xml = (
        f'<LMSDataContainerHeader Version="2"><Element Name="all"><Children>{elements.decode()}'
        "</Children></Element></LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 0x70, 5 + 2 * len(xml), 42, len(xml)) + xml.encode("utf-16-le")
    path.write_bytes(header + memory)
    return path


def nd2(path, values, names, microns, n_frames=None):
    """``values`` are uint16 (T, P, Z, Y, X, components). ``microns`` is along Z, and along Y and X."""
    times, positions, depth, height, width, components = values.shape
    frames = values.reshape(-1, height, width, components)[:n_frames]
    attributes = {
        "uiWidth": width, "uiWidthBytes": 2 * width * components, "uiHeight": height, "uiComp": components,
        "uiBpcInMemory": 16, "uiBpcSignificant": 16, "uiSequenceCount": len(frames),
    }  # fmt: skip
    probe = {"pFluorescentProbe": {"m_sName": "dye"}}
    planes = {name: {"sDescription": name, "uiCompCount": components // len(names)} | probe for name in names}
    picture = {"bCalibrated": True, "dCalibration": microns[1]}
    picture["sPicturePlanes"] = {"uiCount": len(names), "sPlaneNew": planes}
    loop = {"eType": 4, "uLoopPars": {"uiCount": depth, "dZStep": microns[0]}}
    points = {f"i{at}": {"dPosX": 1.0} for at in range(positions)}
    loop = {"eType": 2, "uLoopPars": {"Points": points}, "ppNextLevelEx": {"i0": loop}}
    timing = {"uiCount": times, "dStart": 0.0, "dPeriod": 1.0, "dDuration": 1.0}
    loop = {"eType": 1, "uLoopPars": timing, "ppNextLevelEx": {"i0": loop}}
    chunks = {
        b"ImageAttributesLV!": _variant("SLxImageAttributes", attributes),
        b"ImageMetadataSeqLV|0!": _variant("SLxPictureMetadata", picture),
        b"ImageMetadataLV!": _variant("SLxExperiment", loop),
    } | {b"ImageDataSeq|%d!" % at: bytes(8) + frame.tobytes() for at, frame in enumerate(frames)}

    def chunk(name, data):
        return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name + data

    content, listing = chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, data in chunks.items():
        listing += name + struct.pack("<QQ", len(content), len(data))
        content += chunk(name.ljust(4072, b"\0"), data)
    listing += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(content))
    path.write_bytes(content + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", listing))
    return path


def _variant(name, value):
    code = {bool: 1, int: 3, float: 6, str: 8, dict: 11}[type(value)]
    head = bytes([code, len(name) + 1]) + f"{name}\0".encode("utf-16-le")
    if isinstance(value, dict):
        body = b"".join(_variant(*item) for item in value.items())
        return (
            head + struct.pack("<IQ", len(value), len(head) + 12 + len(body)) + body + bytes(8 * len(value))
        )
    if isinstance(value, str):
        return head + f"{value}\0".encode("utf-16-le")
    return head + np.array(value, {1: "?", 3: "<u4", 6: "<f8"}[code]).tobytes()
