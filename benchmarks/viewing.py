"""Time the pages and the napari plugin with the default method.

python benchmarks/viewing.py report compare
xvfb-run python benchmarks/viewing.py napari
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from labelled_sets import strokes
from timing import duration, marked, print_header, print_row, seconds, with_peak_memory

import texseg
from texseg import datasets, report
from texseg.base import limits

ANSWER_TARGET = 0.3


def page_row(work, write):
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        taken, peak = with_peak_memory(lambda: seconds(lambda: write(page)))
        size = f"{page.stat().st_size / 1e6:.1f} MB page"
    print_row([work, duration(taken), size if peak is None else f"{size}, {peak / 1e6:,.0f} MB of memory"])


def reports(shapes=((128, 128), (1024, 1024), (4096, 4096), (128, 128, 128))):
    for shape in shapes:
        image = datasets.mosaic(shape, 4)[0]
        texseg.segment(image[(slice(32),) * len(shape)], 2).find_confidence()  # loads the kernels
        start = time.perf_counter()
        result = texseg.segment(image, 4)
        print_row([f"Segment {limits.describe(shape)}", duration(time.perf_counter() - start), ""])
        page_row("Its report", lambda page, result=result: report.write_report(result, page))
    results = [texseg.segment(datasets.mosaic((512, 512), 4)[0], 4)] * 100
    page_row("Contact sheet of 100 results of 512×512", lambda page: report.write_report(results, page))


def comparison():
    image, truth = datasets.mosaic((512, 512), 4)
    page_row("Comparison on 512×512", lambda page: report.write_comparison(image, page, truth))


def answers_row(work, times):
    median = statistics.median(times)
    print_row([work, marked(duration(median), median < ANSWER_TARGET), f"slowest {duration(max(times))}"])


def paint(layer, truth, seed):
    """One short stroke of the right labels, which napari announces as it does the end of a drag."""
    row, column = np.random.default_rng(seed).integers(len(truth) - 40, size=2)
    pixels = tuple(np.mgrid[row : row + 3, column : column + 40].reshape(2, -1))
    layer.data_setitem(pixels, truth[pixels])


def plugin():
    import napari
    from qtpy.QtWidgets import QApplication

    viewer = napari.Viewer()
    widget = viewer.window.add_plugin_dock_widget("texseg")[1]

    def answered(action, *arguments):
        """Seconds until the labels layer holds the answer."""
        start = time.perf_counter()
        action(*arguments)
        QApplication.processEvents()  # which is when the plugin learns of a stroke
        while widget.status.busy:
            QApplication.processEvents()
            time.sleep(0.001)
        taken = time.perf_counter() - start
        QApplication.processEvents()
        return taken

    viewer.add_image(datasets.mosaic((128, 128), 4)[0])
    answered(widget.segment.click)  # loads the kernels
    for colour in (False, True):
        viewer.layers.clear()
        image, truth = datasets.mosaic((1024, 1024), 5, colour=colour)
        viewer.add_image(image)
        widget.automatic.setChecked(True)
        kind = "colour" if colour else "grey"
        print_row([f"napari: Segment 1024×1024, {kind}", duration(answered(widget.segment.click)), ""])
        times = [answered(widget.count.setValue, count) for count in np.r_[12, 2:10].tolist()]
        answers_row("Its K slider, median of K = 2 to 9 and 12", times)

        widget.new_hints.click()
        widget.hints.layer.data = strokes(truth, range(1, 6))
        answered(widget.automatic.click)
        times = [answered(paint, widget.hints.layer, truth, seed) for seed in range(9)]
        assert np.array_equal(widget.last[1].labels[painted := widget.hints.layer.data > 0], truth[painted])
        answers_row("A new stroke to new labels, median of 9", times)
    viewer.close()


PARTS = {"report": reports, "compare": comparison, "napari": plugin}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the pages and the napari plugin.")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parts = parser.parse_args().parts
    print_header(("Work", "Time", "Also"))
    for part in parts:
        PARTS[part]()
