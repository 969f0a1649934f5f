"""Phrases that the command and the reports share."""


def counted(number: int, noun: str) -> str:
    """Such as ``1 class`` or ``1,024 pixels``."""
    ending = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"
