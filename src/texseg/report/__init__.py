"""Pictures and pages of results."""

from texseg.report.comparison import write_comparison
from texseg.report.sheet import Summary, summarise
from texseg.report.writer import overlay_png, write_report

__all__ = ["Summary", "overlay_png", "summarise", "write_comparison", "write_report"]
