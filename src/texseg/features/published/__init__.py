"""The features of the two published systems."""
