"""General utilities that contain no astrophysics."""
