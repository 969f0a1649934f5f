"""What is measured of a result: tables of its classes, and overlays."""
