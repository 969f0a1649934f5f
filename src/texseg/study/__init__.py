"""The images of a run, surveyed, scaled and cut into windows."""
