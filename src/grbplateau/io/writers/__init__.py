"""Encoders of the result formats, and the output directory that stores the files."""
