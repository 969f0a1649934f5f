"""Draws the manual's pictures, beside this file: ``python docs/pictures/draw.py [FOLDER]``.

The images are scikit-image's samples, and neither has known copyright restrictions. The stained colon is from
the Center for Microscopy And Molecular Imaging, and the coins are from the Brooklyn Museum Collection.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data

import texseg
from texseg.base.wording import counted
from texseg.image.classes import class_table
from texseg.measure.overlay import tint
from texseg.methods.adaptive.coarse import Regions
from texseg.study.source import sources_of
from texseg.study.study import Study

PANEL_WIDTH, CAPTION_HEIGHT, GAP = 384, 32, 8
STROKE_WIDTH = 5
# Each class's strokes, as (x, y) of one end and then of the other.
COLON_STROKES = {
    1: [(100, 110, 170, 190), (400, 90, 420, 200), (100, 380, 115, 460)],  # epithelium
    2: [(215, 300, 205, 440), (475, 50, 490, 200), (420, 330, 450, 370)],  # stroma
    3: [(15, 330, 22, 400), (340, 122, 369, 178)],  # lumen
}
COIN_STROKES = {
    1: [(20, 22, 130, 14), (80, 160, 240, 160), (200, 229, 300, 229)],  # the ground
    2: [(32, 54, 58, 54), (330, 186, 364, 186), (102, 265, 128, 265)],  # coins
}


def painted(image, strokes):
    canvas = Image.new("L", image.shape[1::-1])
    for label, lines in strokes.items():
        for line in lines:
            ImageDraw.Draw(canvas).line(line, label, STROKE_WIDTH)
    return np.array(canvas)


def as_rgb(image):
    return np.array(Image.fromarray(image).convert("RGB"))


def with_strokes(image, hints):
    """Each stroke has a white rim, so that it shows on any ground."""
    shown = as_rgb(image)
    shown[ndimage.binary_dilation(hints, iterations=2)] = 255
    shown[hints > 0] = texseg.class_colours(int(hints.max()))[hints[hints > 0]]
    return shown


def overlay(image, labels):
    return tint(as_rgb(image), labels, class_table(int(labels.max())))


def stretched(values):
    """Bytes from a map, or from three along the last axis."""
    low, high = np.percentile(values, [1, 99], axis=(0, 1))
    return np.uint8(255 * np.clip((values - low) / (high - low), 0, 1))


def sheet(rows):
    """Rows of ``{caption: picture}`` as one picture."""
    heights = [round(PANEL_WIDTH * np.divide(*next(iter(row.values())).shape[:2])) for row in rows]
    width = len(rows[0]) * (PANEL_WIDTH + GAP) - GAP
    page, top = Image.new("RGB", (width, sum(heights) + len(rows) * CAPTION_HEIGHT), "white"), 0
    for row, height in zip(rows, heights, strict=True):
        for column, (caption, picture) in enumerate(row.items()):
            left = column * (PANEL_WIDTH + GAP)
            ImageDraw.Draw(page).text((left + 2, top + 6), caption, "black", ImageFont.load_default(20))
            page.paste(Image.fromarray(picture).resize((PANEL_WIDTH, height)), (left, top + CAPTION_HEIGHT))
        top += CAPTION_HEIGHT + height
    return page


def without_and_with_strokes(image, strokes):
    hints, found = painted(image, strokes), texseg.segment(image)
    return {
        "The image": image,
        f"With no options: {counted(found.n_classes, 'class')}": overlay(image, found.labels),
        "A few strokes": with_strokes(image, hints),
        "Learnt from the strokes": overlay(image, texseg.segment(image, hints=hints).labels),
    }


def coarse_steps(image, n_classes=3, midway=8):
    """The parts and the merges are those of the first of the runs that vote."""
    study = Study(sources_of(texseg.as_image(image), None, None))
    extractor = texseg.features.Texture().fit(study)
    regions = Regions(study, extractor, n_classes, None)
    graph, sample, cuts = regions.cells.graph, regions.cells.sample, regions.ensemble.members()[0].in_context

    def at_pixels(values, pitch):
        return values.repeat(pitch[0], 0).repeat(pitch[1], 1)[: image.shape[0], : image.shape[1]]

    def of_nodes(values):
        return at_pixels(values[graph.nodes], sample.node)

    def parts(count):
        return overlay(image, of_nodes(cuts[count].classes.labels + 1))

    energies = dict(zip(extractor.names, sample.tables[0], strict=True))
    three_angles = np.dstack([energies[f"energy_w4.5_a{angle}"] for angle in (0, 60, 120)])
    directions = regions.cells.points[:, :3]
    result = texseg.segment(image, n_classes, detail="coarse")
    return [
        {
            "The image": image,
            "1. Texture: grain at three angles": stretched(at_pixels(three_angles, sample.cell)),
            "2. The differences that matter": stretched(of_nodes(directions)),
        },
        {
            f"3. Cut into {max(cuts)} parts": parts(max(cuts)),
            f"4. Merged to {midway}": parts(midway),
            f"7. Labelled to the pixel, in {n_classes} classes": overlay(image, result.labels),
        },
    ]


def readings(image, n_classes=3):
    labels = {name: texseg.segment(image, n_classes, detail=name).labels for name in ("coarse", "fine")}
    return {"The image": image} | {f"detail: {name}": overlay(image, own) for name, own in labels.items()}


def learning(image, strokes):
    hints = painted(image, strokes)
    result = texseg.segment(image, hints=hints)
    return {
        "Strokes": with_strokes(image, hints),
        "Labels": overlay(image, result.labels),
        "Confidence: dark is in doubt": np.uint8(255 * result.confidence),
    }


def draw(folder):
    colon, coins = data.immunohistochemistry(), data.coins()
    pictures = {
        "results": [
            without_and_with_strokes(colon, COLON_STROKES),
            without_and_with_strokes(coins, COIN_STROKES),
        ],
        "readings": [readings(colon)],
        "steps": coarse_steps(colon),
        "strokes": [learning(colon, COLON_STROKES)],
    }
    for name, rows in pictures.items():
        sheet(rows).save(folder / f"{name}.jpg", quality=82)


if __name__ == "__main__":
    draw(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
