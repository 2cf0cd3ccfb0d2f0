"""Plots declared as data. Either matplotlib renderer, or the HTML report, can draw a `Chart`."""
