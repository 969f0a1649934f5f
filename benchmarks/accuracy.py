"""Accuracy on labelled sets, each a folder with `images/` and `truth/` whose files have matching names.

    python benchmarks/accuracy.py DATA                      # every set in DATA, with K given
    python benchmarks/accuracy.py DATA outex --auto-k
    python benchmarks/accuracy.py DATA steel --hints

Truth is 1..K in a PNG, with 0 for unlabelled. A NIfTI volume's truth is 1 in the tumour, and the volume is
segmented within a loose box round that. Figures are means over the images, in percent.
"""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image
from baseline import baseline
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_auc_score
from timing import print_header, print_row

import texseg
from texseg import metrics

STROKE_LENGTH, STROKE_WIDTH = 32, 3
NOISE = 10  # grey levels


def resized(array, resampling):
    picture = PIL.Image.fromarray(array)
    return np.array(picture.resize((2 * picture.width, 2 * picture.height), resampling))


def noisy(image):
    return (image + np.random.default_rng(0).normal(0, NOISE, image.shape)).clip(0, 255).astype(np.uint8)


COPIES = {
    "grey": lambda image, truth: (np.array(PIL.Image.fromarray(image).convert("L")), truth),
    "noisy": lambda image, truth: (noisy(image), truth),
    "doubled": lambda image, truth: (resized(image, PIL.Image.BICUBIC), resized(truth, PIL.Image.NEAREST)),
    "tiled": lambda image, truth: (np.tile(image, (3, 3, 1)[: image.ndim]), np.tile(truth, (3, 3))),
}


def volume_case(path, truth_path):
    """The box has a margin of 2 to 9 voxels on each face, as one drawn by hand would."""
    import nibabel

    scan, tumour = nibabel.load(path), nibabel.load(truth_path).get_fdata() > 0
    margins = np.random.default_rng(np.count_nonzero(tumour)).integers(2, 10, (3, 2))
    spans = zip(ndimage.find_objects(tumour.astype(int))[0], margins, strict=True)
    box = np.zeros(tumour.shape, bool)
    box[tuple(slice(max(s.start - before, 0), s.stop + after) for s, (before, after) in spans)] = True
    options = {"mask": box, "spacing": scan.header.get_zooms(), "channel_axis": None}
    return scan.get_fdata(dtype=np.float32), np.where(box, 1 + tumour, 0), options


def cases(folder, copy):
    for path in sorted((folder / "images").iterdir()):
        if path.name.endswith(".nii.gz"):
            yield volume_case(path, folder / "truth" / path.name)
            continue
        image, truth = (np.array(PIL.Image.open(p)) for p in (path, folder / "truth" / f"{path.stem}.png"))
        image, truth = COPIES[copy](image, truth) if copy else (image, truth)
        classes = np.unique(truth[truth > 0])
        if len(classes) > 1:
            truth = np.searchsorted(classes, truth, side="right")
            yield image, truth, {"channel_axis": -1 if image.ndim == 3 else None}


def strokes(truth):
    """For each class, one straight stroke through its deepest pixel, the way that stays in it longest."""
    hints = np.zeros(truth.shape, np.uint8)
    for label in range(1, truth.max() + 1):
        inside = np.pad(truth == label, STROKE_LENGTH)
        centre = np.unravel_index(ndimage.distance_transform_edt(inside).argmax(), inside.shape)
        along = np.linspace(-STROKE_LENGTH / 2, STROKE_LENGTH / 2, 2 * STROKE_LENGTH)
        lines = [
            tuple(np.rint(c + along * slope).astype(int) for c, slope in zip(centre, way, strict=True))
            for angle in np.arange(12) * np.pi / 12
            for way in [(np.sin(angle), np.cos(angle), 0)[: truth.ndim]]
        ]
        stroke = np.zeros(inside.shape, bool)
        stroke[max(lines, key=lambda line: inside[line].sum())] = True
        stroke = ndimage.maximum_filter(stroke, STROKE_WIDTH) & inside
        hints[stroke[(slice(STROKE_LENGTH, -STROKE_LENGTH),) * truth.ndim]] = label
    return hints


def error_ranking(result, truth):
    """How well confidence, and distance from a boundary, tell right pixels from wrong ones (AUROC)."""
    labels, known = result.labels, truth > 0
    names = np.zeros(result.n_classes + 1, int)
    rows, columns = linear_sum_assignment(metrics.overlaps(labels, truth), maximize=True)
    names[np.unique(labels[labels > 0])[rows]] = columns + 1
    right = (names[labels] == truth)[known]
    spread = labels[tuple(ndimage.distance_transform_edt(labels == 0, return_indices=True)[1])]
    depth = ndimage.distance_transform_edt(ndimage.morphological_gradient(spread, 3) == 0)
    return [roc_auc_score(right, values[known]) for values in (result.confidence, depth)]


def measure(folder, given):
    settings = {name: value for name in ("features", "method") if (value := getattr(given, name))}
    rows, near = [], {}
    for image, truth, options in cases(folder, given.copy):
        count, ranking = int(truth.max()), []
        if given.baseline:
            labels = baseline(image, count, **options)
        else:
            hints = strokes(truth) if given.hints else None
            result = texseg.segment(
                image, "auto" if given.auto_k else count, hints=hints, seed=given.seed, **options, **settings
            )
            labels, ranking = result.labels, error_ranking(result, truth) if given.confidence else []
        scores = metrics.accuracy(labels, truth), metrics.prague(labels, truth)["cs"]
        rows.append([*scores, metrics.mean_iou(labels, truth), *ranking])
        near.setdefault(count, []).append(abs(len(np.unique(labels[truth > 0])) - count) <= 1)
    # Each true K weighs the same, however many images have it.
    within_one = [np.mean([np.mean(hits) for hits in near.values()])] if given.auto_k else []
    print_row((folder.name, str(len(rows)), *(f"{100 * v:.1f}" for v in [*np.mean(rows, 0), *within_one])))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--features")
    parser.add_argument("--method")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--copy", choices=COPIES, help="alter each picture first")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--auto-k", action="store_true", help="do not give the number of classes")
    modes.add_argument("--hints", action="store_true", help="give one short stroke for each class")
    modes.add_argument("--confidence", action="store_true", help="also score the confidence map")
    modes.add_argument("--baseline", action="store_true", help="score Gabor + K-means, or Otsu for a volume")
    given = parser.parse_args()
    extra = ("AUROC of confidence", "AUROC of distance") * given.confidence + ("K within 1",) * given.auto_k
    print_header(("Set", "Images", "Accuracy", "CS", "Mean IoU", *extra))
    for name in given.sets or sorted(path.parent.name for path in given.data.glob("*/truth")):
        measure(given.data / name, given)


if __name__ == "__main__":
    main()
