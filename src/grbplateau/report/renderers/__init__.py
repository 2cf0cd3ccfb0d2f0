"""Renderers that draw a `Chart` with matplotlib, and encode figures as files."""
