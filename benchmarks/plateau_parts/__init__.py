"""The parts of the benchmark plateaus.py."""
