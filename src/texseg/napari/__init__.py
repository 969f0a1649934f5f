"""The napari plugin. Its manifest is ``napari.yaml``."""
