"""Figures and the HTML report. This package displays results: it fits nothing and writes no file.

The plot functions are in `bursts`, `outlook`, `physics`, `calibration` and `gap_filling`.
"""
