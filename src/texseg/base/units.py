"""Units of length."""

MILLIMETRES = {
    "pm": 1e-9, "angstrom": 1e-7, "nm": 1e-6, "um": 1e-3, "mm": 1.0, "cm": 10.0, "inch": 25.4, "m": 1e3,
    "km": 1e6,
}  # fmt: skip
FULL_NAMES = {
    "nm": "nanometer", "um": "micrometer", "mm": "millimeter", "cm": "centimeter", "m": "meter",
    "km": "kilometer", "pm": "picometer",
}  # fmt: skip
_SPELLINGS = {name: unit for unit, name in FULL_NAMES.items()} | {
    "micron": "um", "μm": "um", "\\u00b5m": "um", "å": "angstrom", "\\u00c5": "angstrom", "in": "inch",
}  # fmt: skip


def unit_named(name: object) -> str | None:
    """Our name for a unit as a file spells it, or ``None`` if it is not a length."""
    spelling = str(name).strip().casefold().removesuffix("s").replace("metre", "meter")
    return spelling if spelling in MILLIMETRES else _SPELLINGS.get(spelling)


def ratio(unit: str | None, other: str | None) -> float:
    """How many of ``other`` make one ``unit``; 1 if either is unknown."""
    return MILLIMETRES[unit] / MILLIMETRES[other] if unit and other else 1.0
