"""Pictures and pages of results."""

from typing import Any

from texseg.report import pictures
from texseg.report.pictures import overlay_png
from texseg.report.sheet import Summary, summarise
from texseg.report.writer import write_report

__all__ = ["Summary", "overlay_png", "pictures", "summarise", "write_comparison", "write_report"]


def __getattr__(name: str) -> Any:
    if name != "write_comparison":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from texseg.report.compare import write_comparison  # it loads SciPy, which an overlay does without

    return write_comparison
